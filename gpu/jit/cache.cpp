// The cache on disk. An entry is one file: the value's checksum, the whole key, and the value.
//
// A file is written under a name of its own and then renamed, so runs need no lock: a reader sees a
// whole entry or none. One that a crash or a collision of names has spoiled fails its comparison.
#include "jit/compiler.h"

extern "C" {
#include "base/checksum.h"
}

#include <algorithm>
#include <cinttypes>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <sys/stat.h>
#include <unistd.h>

namespace gpu::jit
{

namespace
{

namespace fs = std::filesystem;

constexpr uintmax_t most_bytes = 256 << 20;
constexpr size_t digest_length = 16;
constexpr std::string_view prefix = "kernel-";

// The checksum, in hexadecimal.
std::string digest(std::string_view text)
{
    const uint64_t hash = checksum(text.data(), static_cast<int64_t>(text.size()), 0);
    char digits[digest_length + 1];

    (void)std::snprintf(digits, sizeof digits, "%016" PRIx64, hash);
    return digits;
}

fs::path chosen_folder()
{
    const char *own = secure_getenv("STRIA_CACHE_DIR");
    const char *caches = secure_getenv("XDG_CACHE_HOME");
    const char *home = secure_getenv("HOME");

    if (own != nullptr)
        return own;
    if (caches != nullptr && *caches == '/')
        return fs::path(caches) / "stria";
    return home != nullptr && *home == '/' ? fs::path(home) / ".cache" / "stria" : fs::path();
}

// Entries are code, so they come only from a file that nobody else could have written.
bool is_private(const fs::path &path)
{
    struct stat status = {};

    return lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
           status.st_uid == geteuid() && (status.st_mode & (S_IWGRP | S_IWOTH)) == 0;
}

fs::path entry_path(const fs::path &folder, const std::string &key)
{
    return folder / (std::string(prefix) + digest(key));
}

// Removes the entries that were used longest ago, and with them what killed runs have left.
void evict(const fs::path &folder)
{
    std::vector<std::pair<fs::file_time_type, fs::path>> entries;
    std::error_code ignored;
    uintmax_t bytes = 0;

    for (const fs::directory_entry &each : fs::directory_iterator(folder, ignored))
        if (each.path().filename().string().rfind(prefix, 0) == 0)
            entries.emplace_back(each.last_write_time(ignored), each.path());
    std::sort(entries.rbegin(), entries.rend());
    for (const auto &[time, path] : entries) {
        std::error_code gone;
        const uintmax_t size = fs::file_size(path, gone);

        bytes += gone ? 0 : size;
        if (bytes > most_bytes)
            fs::remove(path, ignored);
    }
}

} // namespace

std::optional<std::string> cache_find(const std::string &key)
{
    const fs::path folder = chosen_folder();
    const fs::path path = entry_path(folder, key);
    std::ostringstream contents;
    std::error_code ignored;

    if (folder.empty() || !is_private(path))
        return std::nullopt;
    contents << std::ifstream(path, std::ios::binary).rdbuf();

    const std::string entry = contents.str();
    if (entry.size() < digest_length + key.size() ||
        entry.compare(digest_length, key.size(), key) != 0)
        return std::nullopt;

    std::string value = entry.substr(digest_length + key.size());
    if (entry.compare(0, digest_length, digest(value)) != 0)
        return std::nullopt;
    fs::last_write_time(path, fs::file_time_type::clock::now(), ignored);
    return value;
}

void cache_store(const std::string &key, const std::string &value)
{
    const fs::path folder = chosen_folder();
    std::error_code ignored;

    if (folder.empty())
        return;
    fs::create_directories(folder, ignored);

    const fs::path path = entry_path(folder, key);
    const std::string entry = digest(value) + key + value;
    std::string temporary = path.string() + ".XXXXXX";
    const int file = mkstemp(temporary.data());
    if (file < 0)
        return;

    const bool is_whole = write(file, entry.data(), entry.size()) == ssize_t(entry.size());
    if (close(file) != 0 || !is_whole || rename(temporary.c_str(), path.c_str()) != 0)
        (void)unlink(temporary.c_str());
    try {
        evict(folder);
    } catch (const fs::filesystem_error &) { // another run is changing the folder, and will evict
    }
}

} // namespace gpu::jit
