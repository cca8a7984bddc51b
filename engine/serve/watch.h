/* watch.h: what CivetWeb does not do with a connection's socket: notice a client that has left
 * while its request is being worked on, and end a body that trickles in without ever pausing for
 * long. */
#pragma once
#include <civetweb.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <sys/queue.h>

typedef struct Watch {
    int socket;
    atomic_bool *stop;      /* Set when the client has left. May be NULL. */
    double read_deadline_s; /* Reads fail after this clock_now_s(). 0 means never. */
    bool is_listed;
    LIST_ENTRY(Watch) link;
} Watch;

typedef struct {
    pthread_mutex_t lock;
    LIST_HEAD(, Watch) watches;
} WatchList;

/* The connection's socket, or -1. It costs a system call for each open file. */
int watch_find_socket(const struct mg_connection *connection);

void watch_begin(WatchList *list, Watch *watch);
void watch_end(WatchList *list, Watch *watch); /* Accepts one that never began. */
/* Acts on every watch whose moment has come, or on them all. */
void watch_patrol(WatchList *list, bool end_all);

/* Before closing on a client that may still be sending: discards its bytes for a moment, because
 * closing with bytes unread resets the connection, and the client might never see the reply. */
void watch_linger(int socket);
