LDLIBS += -lcurl
