#include "base/libarchive.h"

#include <dlfcn.h>
#include <string.h>

static Status refuse(Error *err) {
    return error_set(err, ERR_UNSUPPORTED,
                     "reading this needs libarchive (%s); install it, or unpack the file first",
                     dlerror());
}

static Status find(void *library, const char *name, void *function, Error *err) {
    void *address = dlsym(library, name);
    memcpy(function, &address, sizeof address);
    return address ? OK : refuse(err);
}

Status libarchive_load(Libarchive *lib, Error *err) {
    void *library = dlopen("libarchive.so.13", RTLD_LAZY);
    if (!library) return refuse(err);
#define FIND(name) TRY(find(library, #name, &lib->name, err));
    LIBARCHIVE_FUNCTIONS(FIND)
#undef FIND
    return OK;
}
