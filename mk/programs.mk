# What is built, and from which libraries.

PROGRAM_DIRS := pgn2bin train eval engine
PROGRAMS := $(PROGRAM_DIRS:%=$(BIN)/plykiln-%)

# Optional parts. One whose headers are missing, or that WITHOUT names, is left out.
PARTS := serve fhe-client chain tablebases

HEADERS_serve := civetweb.h
PACKAGES_serve := libcivetweb-dev
SOURCES_serve := engine/serve/%

HEADERS_fhe-client := curl/curl.h
PACKAGES_fhe-client := libcurl4-openssl-dev
SOURCES_fhe-client := engine/fhe_client/main.c

HEADERS_chain := curl/curl.h secp256k1_recovery.h nettle/sha3.h
PACKAGES_chain := libcurl4-openssl-dev libsecp256k1-dev nettle-dev
SOURCES_chain := chain/% tests/chain/%

HEADERS_tablebases := tbprobe.h
PACKAGES_tablebases := libfathom-dev
SOURCES_tablebases := lib/search/tablebase.c tests/search/test_tablebase.c

# One run of the preprocessor prints those that it cannot find.
PART_HEADERS := $(sort $(foreach part,$(PARTS),$(HEADERS_$(part))))
MISSING_HEADERS := $(shell printf '\043if !__has_include(<%s>)\n%s\n\043endif\n' \
    $(foreach header,$(PART_HEADERS),$(header) $(header)) | $(CC) $(CPPFLAGS) $(CFLAGS) -E -P -x c -)
ifneq ($(filter-out $(PARTS),$(WITHOUT)),)
$(error WITHOUT may name: $(PARTS))
endif
LEFT_OUT := $(strip $(foreach part,$(PARTS), \
    $(if $(filter $(part),$(WITHOUT))$(filter $(HEADERS_$(part)),$(MISSING_HEADERS)),$(part))))
# $(call if_built,PART...,TEXT): the text, if any of the parts is built.
if_built = $(if $(filter-out $(LEFT_OUT),$(1)),$(2))

UNBUILT_SOURCES += $(foreach part,$(LEFT_OUT),$(SOURCES_$(part))) \
    $(if $(call if_built,fhe-client chain,yes),,engine/fhe_client/% engine/http/%) \
    $(call if_built,tablebases,lib/search/tablebase_absent.c)

# plykiln-engine runs these for its commands of the same names, and so loads none of their libraries.
HELPER_NAMES := serve fhe-client chain
HELPERS := $(patsubst %,$(LIBEXEC)/plykiln-%,$(filter-out $(LEFT_OUT),$(HELPER_NAMES)))
MAIN_serve := engine/serve/main
MAIN_fhe-client := engine/fhe_client/main
MAIN_chain := chain/main

NET_LIBS := -linih -ljansson -lxxhash
SEARCH_LIBS := $(NET_LIBS) $(call if_built,tablebases,-lfathom)
INPUT_LIBS := -lzstd -lz -lcsv
# base/libarchive.h loads it on first need. Naming it here shows packagers, and ldd, that it is used.
ARCHIVE_LIBS := -Wl,--push-state,--no-as-needed -larchive -Wl,--pop-state

LIBS_pgn2bin := $(INPUT_LIBS) $(ARCHIVE_LIBS) $(NET_LIBS) $(HDF5_LIBS) -lisal
LIBS_train := $(INPUT_LIBS) $(SEARCH_LIBS) $(HDF5_LIBS)
LIBS_eval := $(INPUT_LIBS) $(SEARCH_LIBS) $(HDF5_LIBS)
LIBS_engine := $(INPUT_LIBS) $(SEARCH_LIBS) -lsodium
LIBS_serve := $(LIBS_engine) -lcivetweb
LIBS_fhe-client := $(LIBS_engine) -lcurl
LIBS_chain := $(LIBS_engine) -lcurl -lsecp256k1 -lnettle

# Tests may call any code.
LDLIBS += $(LIBS_eval) $(foreach name,$(filter-out $(LEFT_OUT),engine $(HELPER_NAMES)),$(LIBS_$(name))) \
    -larchive -lisal $(RUNTIME_LIBS)
