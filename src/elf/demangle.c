/* Demangles the symbols of C++, gfortran and flang. */
#include "elf/demangle.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* __solver_MOD_relax is solver::relax. A submodule follows its module after a dot. */
static char *demangle_gfortran(const char *symbol)
{
    const char *separator = strstr(symbol, "_MOD_");
    char *name;
    if (strncmp(symbol, "__", 2) != 0 || separator == nullptr ||
        !islower((unsigned char)symbol[2]) ||
        asprintf(&name, "%.*s::%s", (int)(separator - symbol - 2), symbol + 2,
                 separator + strlen("_MOD_")) < 0) {
        return nullptr;
    }
    return name;
}

/* _QMsolverFrelaxPstep is solver::relax::step. Names are in lower case, and each follows a capital
 * for its kind: module, submodule, host procedure or procedure. */
static char *demangle_flang(const char *symbol)
{
    if (strncmp(symbol, "_Q", 2) != 0 || strchr("MFP", symbol[2]) == nullptr ||
        strchr(symbol, 'P') == nullptr) {
        return nullptr;
    }
    char *name = malloc(2 * strlen(symbol));
    char *end = name;
    for (const char *cursor = symbol + 2; name != nullptr && *cursor != '\0'; cursor++) {
        if (!isupper((unsigned char)*cursor)) {
            *end++ = *cursor;
        } else if (end > name && end[-1] != ':') {
            end = stpcpy(end, "::");
        }
    }
    if (name != nullptr) {
        *end = '\0';
    }
    return name;
}

char *demangle_symbol(const char *symbol, cxx_demangler_t *demangle_cxx)
{
    char *unversioned = strndup(symbol, strcspn(symbol, "@"));
    if (unversioned == nullptr) {
        return nullptr;
    }
    char *name = strncmp(unversioned, "_Z", 2) == 0 && demangle_cxx != nullptr
 ? demangle_cxx(unversioned, nullptr, nullptr, nullptr)
                     : demangle_gfortran(unversioned) ?: demangle_flang(unversioned);
    if (name == nullptr) {
        return unversioned;
    }
    free(unversioned);
    return name;
}
