LDLIBS += -lcivetweb
