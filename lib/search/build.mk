LDLIBS += -lfathom
