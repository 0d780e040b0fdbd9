/* Identifies the file system of a directory, also beneath overlayfs. */
#include "runtime/base/file_system.h"

#include "runtime/base/file.h"
#include "runtime/base/path.h"

#include <linux/fiemap.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/vfs.h>

/* Of the file systems that can be an upper layer, ZFS has no FIEMAP, and those others that copy on
 * write (btrfs, bcachefs, F2FS) offer a flag to turn it off. ext4 and XFS pass both tests. */
static bool overwrites_in_place(int fd)
{
    struct fiemap extents = {.fm_length = 1};
    int flags = 0;

    if (ioctl(fd, FS_IOC_FIEMAP, &extents) != 0 || ioctl(fd, FS_IOC_GETFLAGS, &flags) != 0) {
        return false;
    }
    flags |= FS_NOCOW_FL;
    return ioctl(fd, FS_IOC_SETFLAGS, &flags) != 0 || ioctl(fd, FS_IOC_GETFLAGS, &flags) != 0 ||
           !(flags & FS_NOCOW_FL);
}

/* statfs() hides the type of an overlay's upper layer, but ioctls on a new file reach it. */
static bool is_upper_layer_mappable(const char *path, const struct statfs *overlay)
{
    static ucsprof_file_t probe;
    static struct statfs probed_overlay;
    static bool is_mappable;

    if (overlay->f_blocks == probed_overlay.f_blocks &&
        memcmp(&overlay->f_fsid, &probed_overlay.f_fsid, sizeof(overlay->f_fsid)) == 0) {
        return is_mappable;
    }
    /* The same failure is reported when the live file is created. */
    if (ucsprof_file_create_hidden(&probe, path) != 0) {
        return true;
    }
    is_mappable = overwrites_in_place(ucsprof_file_get_fd(&probe));
    probed_overlay = *overlay;
    ucsprof_file_discard(&probe);
    return is_mappable;
}

bool ucsprof_file_system_is_mappable(char *path)
{
    size_t directory_length = ucsprof_path_get_directory_length(path);
    char first_character = path[directory_length];
    struct statfs status;
    int result;

    path[directory_length] = '\0';
    result = statfs(path, &status);
    path[directory_length] = first_character;
    /* A missing directory is reported when the live file is created. */
    return result != 0 || status.f_type == EXT4_SUPER_MAGIC || status.f_type == XFS_SUPER_MAGIC ||
           status.f_type == TMPFS_MAGIC ||
           (status.f_type == OVERLAYFS_SUPER_MAGIC && is_upper_layer_mappable(path, &status));
}
