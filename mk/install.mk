# Installing and packaging. The programs find their files from their own folder, so PREFIX is not
# compiled in and an installed tree may be moved.

PREFIX ?= /usr/local
VERSION := $(shell sed -n 's/.*PLYKILN_VERSION "\(.*\)"/\1/p' lib/base/version.h)

.PHONY: install uninstall dist deb check-dist
install: all
# Not whatever an earlier build left in bin/.
install deb: export PLYKILN_PLUGINS = $(CUDA_LIBRARY) $(MPI_PLUGIN)
install uninstall:
	packaging/install $@ '$(DESTDIR)$(PREFIX)'

deb: all
	@packaging/make-deb

# The last commit, without changes that are not in it.
dist:
	@mkdir -p dist
	git archive --prefix=plykiln-$(VERSION)/ -o dist/plykiln-$(VERSION).tar.gz HEAD

check-dist: dist
	@scripts/install-deps fuzz
	@PLYKILN_TARBALL=$(abspath dist/plykiln-$(VERSION).tar.gz) tests/run tests/install/check_dist.sh
