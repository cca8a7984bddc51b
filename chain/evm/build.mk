LDLIBS += -lsecp256k1 -lnettle
