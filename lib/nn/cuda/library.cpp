#include "nn/cuda/library.h"

#include <cstdlib>
#include <glob.h>
#include <sstream>
#include <string>
#include <vector>

namespace {

std::string setting(const char *name) {
    const char *value = std::getenv(name);
    return value ? value : "";
}

/* The folders that a Python may be installed under, the likeliest first. */
std::vector<std::string> python_prefixes() {
    const std::string python = setting("PLYKILN_PYTHON");
    std::vector<std::string> prefixes = {python.substr(0, python.rfind('/') + 1) + "..",
                                         setting("VIRTUAL_ENV"), setting("CONDA_PREFIX")};
    if (python.find('/') == python.npos) prefixes.erase(prefixes.begin());
    std::istringstream path(setting("PATH"));
    for (std::string folder; std::getline(path, folder, ':');)
        if (folder[0] == '/') prefixes.push_back(folder + "/..");
    prefixes.push_back(setting("HOME") + "/.local");
    return prefixes;
}

void *open_from_wheels(const std::string &name) {
    void *library = nullptr;
    for (const std::string &prefix : python_prefixes()) {
        const std::string pattern = prefix + "/lib/python3*/*-packages/nvidia/*/lib/" + name;
        glob_t found;
        if (glob(pattern.c_str(), 0, nullptr, &found) == 0)
            library = dlopen(found.gl_pathv[0], RTLD_NOW | RTLD_LOCAL);
        globfree(&found);
        if (library) break;
    }
    return library;
}

} // namespace

void *library_open(Gpu &gpu, const char *name) {
#ifdef EMULATOR_LIBRARY
    name = EMULATOR_LIBRARY;
#endif
    std::vector<std::string> names = {name};
    /* What we call is the same in cuBLAS 12 and 13, and each carries its own CUDA runtime. */
    const std::string stem = names[0].substr(0, names[0].rfind('.'));
    if (stem.rfind("libcublas", 0) == 0) names.insert(names.end(), {stem + ".13", stem + ".12"});
    /* cuBLAS has loaded its own cuBLASLt, and no other version may be given its handle. */
    for (const std::string &each : names)
        if (void *library = dlopen(each.c_str(), RTLD_NOW | RTLD_NOLOAD)) return library;
    std::string reason;
    for (const std::string &each : names) {
        if (void *library = dlopen(each.c_str(), RTLD_NOW | RTLD_LOCAL)) return library;
        if (reason.empty()) reason = dlerror();
        if (void *library = open_from_wheels(each)) return library;
    }
    gpu_fail(gpu, ERR_DEVICE,
             "%s; install it, add its folder to LD_LIBRARY_PATH, or activate a Python that has "
             "PyTorch for CUDA",
             reason.c_str());
    return nullptr;
}
