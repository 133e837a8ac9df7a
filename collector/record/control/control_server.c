#include "record/control/control_server.h"

#include "record/control/control_protocol.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

enum {
	ACCEPTS_IN_A_ROUND = 64
};

struct client {
	int socket;
	bool may_steer;
};

struct control_server {
	const struct session *session;
	const struct watch_table *watches;
	struct schedule *schedule;
	int listener;
	GArray *clients;
};

/* It has descriptors of its own, since the client may hang up before the work is done. */
struct pending_reply {
	int socket, fd;
};

static void signal_when_ready(int socket)
{
	fcntl(socket, F_SETOWN, getpid());
	fcntl(socket, F_SETFL, O_ASYNC | O_NONBLOCK);
}

static void close_client(gpointer client)
{
	close(((struct client *)client)->socket);
}

struct control_server *control_server_new(const struct session *session,
					  const struct watch_table *watches,
					  struct schedule *schedule)
{
	struct control_server *server = g_new(struct control_server, 1);
	struct sockaddr_un address;
	socklen_t length = control_address(session->name, &address);

	*server = (struct control_server){session, watches, schedule};
	server->clients = g_array_new(FALSE, FALSE, sizeof(struct client));
	g_array_set_clear_func(server->clients, close_client);
	server->listener = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0);
	signal_when_ready(server->listener);
	if (bind(server->listener, (struct sockaddr *)&address, length) == 0)
		listen(server->listener, SOMAXCONN);
	return server;
}

void control_server_free(struct control_server *server)
{
	if (server->listener >= 0)
		close(server->listener);
	g_array_unref(server->clients);
	g_free(server);
}

/* A descendant that has changed its user may join, but only the owner and root may steer. */
static void admit(struct control_server *server, int socket)
{
	struct ucred peer = {.uid = (uid_t)-1};
	socklen_t size = sizeof peer;

	getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size);
	struct client client = {socket, peer.uid == geteuid() || peer.uid == 0};
	if (!client.may_steer && !watches_include_ancestor(server->watches, (uint32_t)peer.pid)) {
		close(socket);
		return;
	}
	signal_when_ready(socket);
	g_array_append_val(server->clients, client);
}

static void send_reply(void *context, const GError *error)
{
	g_autofree struct pending_reply *reply = context;
	g_autofree char *text = g_strdup_printf("%c%s", error ? CONTROL_REFUSED : CONTROL_DONE,
						error ? error->message : "");

	if (reply->fd >= 0)
		close(reply->fd);
	control_send(reply->socket, text, strlen(text), -1);
	close(reply->socket);
}

void control_admit(const struct session *session, int socket)
{
	control_send(socket, session->variable, strlen(session->variable), session->fd);
}

/* Returns whether the connection stays open. */
static bool serve_client(struct control_server *server, const struct client *client)
{
	struct control_request request = {0};
	int fd;
	ssize_t size = control_receive(client->socket, &request, sizeof request, &fd);
	bool is_action = request.code == CONTROL_PAUSE || request.code == CONTROL_RESUME ||
			 (request.code == CONTROL_SNAPSHOT && fd >= 0);

	if (size < 0)
		return errno == EAGAIN || errno == EINTR;
	if (request.code == CONTROL_JOIN)
		control_admit(server->session, client->socket);
	if (!is_action || !client->may_steer) {
		if (fd >= 0)
			close(fd);
		return false;
	}

	struct pending_reply *reply = g_new(struct pending_reply, 1);
	*reply = (struct pending_reply){fcntl(client->socket, F_DUPFD_CLOEXEC, 0), fd};
	schedule_now(server->schedule,
		     (struct action){
			     .kind = request.code == CONTROL_PAUSE    ? ACTION_PAUSE
				     : request.code == CONTROL_RESUME ? ACTION_RESUME
								      : ACTION_SNAPSHOT,
			     .fd = fd,
			     .since = request.since,
			     .done = send_reply,
			     .context = reply,
		     });
	return true;
}

void control_server_serve(struct control_server *server)
{
	/* An accept makes a socket before it looks, and that is dear. */
	struct pollfd listener = {server->listener, POLLIN};

	for (int i = 0; i < ACCEPTS_IN_A_ROUND && poll(&listener, 1, 0) > 0; i++) {
		int socket = accept4(server->listener, NULL, NULL, SOCK_CLOEXEC);
		if (socket < 0)
			break;
		admit(server, socket);
	}
	for (guint i = server->clients->len; i-- > 0;)
		if (!serve_client(server, &g_array_index(server->clients, struct client, i)))
			g_array_remove_index_fast(server->clients, i);
}
