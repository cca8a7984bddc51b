#include "engine/serve/watch.h"

#include <netdb.h>
#include <poll.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>

#include "base/clock.h"

enum { HIGHEST_SOCKET = 8192, LINGER_MS = 1000 };

static bool has_peer(int socket, const char *host, const char *port) {
    struct sockaddr_storage peer;
    socklen_t size = sizeof peer;
    char peer_host[64], peer_port[8];
    return getpeername(socket, (struct sockaddr *)&peer, &size) == 0 &&
           getnameinfo((struct sockaddr *)&peer, size, peer_host, sizeof peer_host, peer_port,
                       sizeof peer_port, NI_NUMERICHOST | NI_NUMERICSERV) == 0 &&
           strcmp(peer_port, port) == 0 && strcmp(peer_host, host) == 0;
}

/* CivetWeb keeps the descriptor to itself but names the peer, and only one socket has that peer. */
int watch_find_socket(const struct mg_connection *connection) {
    const struct mg_request_info *info = mg_get_request_info(connection);
    if (!info) return -1;
    char port[16];
    snprintf(port, sizeof port, "%d", info->remote_port);
    for (int socket = 0; socket <= HIGHEST_SOCKET; socket++)
        if (has_peer(socket, info->remote_addr, port)) return socket;
    return -1;
}

void watch_begin(WatchList *list, Watch *watch) {
    pthread_mutex_lock(&list->lock);
    LIST_INSERT_HEAD(&list->watches, watch, link);
    watch->is_listed = true;
    pthread_mutex_unlock(&list->lock);
}

void watch_end(WatchList *list, Watch *watch) {
    if (!watch->is_listed) return;
    pthread_mutex_lock(&list->lock);
    LIST_REMOVE(watch, link);
    watch->is_listed = false;
    pthread_mutex_unlock(&list->lock);
}

/* A socket that could not be found had already lost its peer. */
static bool has_hung_up(int socket) {
    return socket < 0 || poll(&(struct pollfd){socket, POLLRDHUP}, 1, 0) > 0;
}

void watch_patrol(WatchList *list, bool end_all) {
    const double now_s = clock_now_s();
    pthread_mutex_lock(&list->lock);
    for (Watch *watch = LIST_FIRST(&list->watches); watch; watch = LIST_NEXT(watch, link)) {
        if (watch->stop && (end_all || has_hung_up(watch->socket))) atomic_store(watch->stop, true);
        if (watch->read_deadline_s > 0 && (end_all || now_s > watch->read_deadline_s))
            shutdown(watch->socket, SHUT_RD);
    }
    pthread_mutex_unlock(&list->lock);
}

void watch_linger(int socket) {
    if (shutdown(socket, SHUT_WR) != 0) return;
    const double deadline_s = clock_now_s() + LINGER_MS / 1000.0;
    char discarded[8192];
    while (clock_now_s() < deadline_s && poll(&(struct pollfd){socket, POLLIN}, 1, LINGER_MS) > 0)
        if (recv(socket, discarded, sizeof discarded, MSG_DONTWAIT) <= 0) break;
}
