"""Slow, dropped and excess requests to a server with one search thread and a queue of one; then
SIGTERM. Searches are ten minutes long, so nothing here passes by merely waiting one out."""
import http.client
import json
import os
import signal
import socket
import sys
import time

PORT, SERVER = int(sys.argv[1]), int(sys.argv[2])
PATIENCE_S = 90
# With a fixed depth of 100, alpha-beta never finishes by itself.
LONG_SEARCH = "/move?position=startpos&search=alphabeta&depth=100"


def begin(path):
    connection = http.client.HTTPConnection("127.0.0.1", PORT, timeout=PATIENCE_S)
    connection.request("GET", path)
    return connection


def finish(connection):
    response = connection.getresponse()
    return response.status, json.load(response)


def send_raw(text):
    client = socket.create_connection(("127.0.0.1", PORT), timeout=PATIENCE_S)
    client.sendall(text)
    return client


def await_load(running, waiting):
    deadline = time.monotonic() + PATIENCE_S
    while finish(begin("/health"))[1]["searches"] != {"running": running, "waiting": waiting}:
        assert time.monotonic() < deadline, f"never {running} running and {waiting} waiting"
        time.sleep(0.05)


def slow_clients_are_cut_off():
    heads = [send_raw(b"GET /health HTTP/1.1\r\n") for _ in range(40)]
    body = send_raw(b"POST /pgn HTTP/1.1\r\nContent-Length: 5000\r\n\r\n")
    assert finish(begin("/eval?position=startpos"))[0] == 200
    body.settimeout(0.2)
    for _ in range(PATIENCE_S * 5):
        try:
            assert body.recv(100).startswith(b"HTTP/1.1 408")
            break
        except socket.timeout:
            body.sendall(b" ")
    else:
        raise AssertionError("a trickling body was never cut off")
    for head in heads:
        assert head.recv(100).startswith(b"HTTP/1.1 400")
        head.close()


def fill_the_queue():
    first = begin(LONG_SEARCH)
    await_load(1, 0)
    second = begin(LONG_SEARCH)
    await_load(1, 1)
    return first, second


def overload_is_refused_and_dropped_searches_end():
    clients = fill_the_queue()
    status, answer = finish(begin("/move?position=startpos"))
    assert status == 503 and "queue" in answer["error"], answer
    assert finish(begin("/eval?position=startpos"))[0] == 200
    for client in clients:
        client.close()
    await_load(0, 0)


def sigterm_lets_searches_answer():
    clients = fill_the_queue()
    os.kill(SERVER, signal.SIGTERM)
    for client in clients:
        status, answer = finish(client)
        assert status == 200 and answer["move"], answer


slow_clients_are_cut_off()
overload_is_refused_and_dropped_searches_end()
sigterm_lets_searches_answer()
