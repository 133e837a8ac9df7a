/*
 * Protobuf messages that are written one after another read as one, with their repeated fields
 * joined. So a file of any size is written as many small messages.
 */
#pragma once

#include <glib.h>
#include <protobuf-c/protobuf-c.h>

/* The descriptor member that every message starts with: `Pprof__Line x = {MESSAGE(pprof__line)}` */
#define MESSAGE(type) .base = PROTOBUF_C_MESSAGE_INIT(&type##__descriptor)

/* Replaces what `buffer` holds. */
static inline void protobuf_pack(GByteArray *buffer, const ProtobufCMessage *message)
{
	g_byte_array_set_size(buffer, (guint)protobuf_c_message_get_packed_size(message));
	protobuf_c_message_pack(message, buffer->data);
}
