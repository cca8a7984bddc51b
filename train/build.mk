# MPI goes into a shared object beside plykiln-train, where a compiler wrapper is found.
# `make MPICC=` builds without it.
MPICC ?= $(shell command -v mpicc)

.PHONY: without-mpi
ifeq ($(MPICC),)
all: without-mpi
without-mpi:
	@echo 'MPI is left out: it needs mpicc, from libopenmpi-dev'
else
MPI_PLUGIN := $(BIN)/libplykiln-mpi.so
$(BIN)/plykiln-train: | $(MPI_PLUGIN)

$(MPI_PLUGIN): train/step/mpi_plugin.c train/step/mpi_plugin.h
	@mkdir -p $(@D)
	$(call show,MPICC)$(MPICC) -Ilib -I. -std=c11 -O2 $(WARNINGS) -DBUILDING_MPI_PLUGIN \
	    -shared -fPIC $< -o $@
endif
