#include "expect.h"
#include <sys/file.h>
#include <sys/inotify.h>
#include <sys/uio.h>

int main(void)
{
    const char *cwd = here();
    must(syscall(SYS_mkdirat, AT_FDCWD, "box", 0750));
    expect("mkdirat(dfd: CWD, pathname: \"box\", mode: 0750) = 0");
    int box = must(open("box", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
    expect("openat(dfd: CWD, filename: \"box\", flags: O_RDONLY|O_CLOEXEC|O_DIRECTORY) = %d<%s/box>", box, cwd);
    int fd = must(openat(box, "a", O_RDWR | O_CREAT | O_EXCL, 0600));
    expect("openat(dfd: %d<%s/box>, filename: \"a\", flags: O_RDWR|O_CREAT|O_EXCL, mode: 0600) = %d<%s/box/a>", box,
           cwd, fd, cwd);
    open("/no/such", O_WRONLY);
    expect("openat(dfd: CWD, filename: \"/no/such\", flags: O_WRONLY) = -1 ENOENT (No such file or directory)");

    must(write(fd, "hello\n\"x\"", 9));
    expect("write(fd: %d<%s/box/a>, buf: \"hello\\n\\\"x\\\"\", count: 9) = 9", fd, cwd);
    char buffer[100], second[4];
    memset(buffer, 'z', sizeof(buffer));
    must(pread(fd, buffer, sizeof(buffer), 1));
    expect("pread64(fd: %d<%s/box/a>, buf: \"ello\\n\\\"x\\\"\", count: 100, pos: 1) = 8", fd, cwd);
    must(lseek(fd, -6, SEEK_END));
    expect("lseek(fd: %d<%s/box/a>, offset: -6, whence: SEEK_END) = 3", fd, cwd);
    must(readv(fd, (struct iovec[]){{second, 4}, {buffer, 50}}, 2));
    expect("readv(fd: %d<*>, vec: [{iov_base: \"lo\\n\\\"\", iov_len: 4}, {iov_base: \"x\\\"\", iov_len: 50}], vlen: "
           "2) = 6",
           fd);
    must(writev(fd, (struct iovec[]){{"ab", 2}, {"cde", 3}}, 2));
    expect("writev(fd: %d<*>, vec: [{iov_base: \"ab\", iov_len: 2}, {iov_base: \"cde\", iov_len: 3}], vlen: 2) = 5",
           fd);
    must(read(fd, buffer, 10) + 1);
    expect("read(fd: %d<*>, buf: \"\", count: 10) = 0", fd);
    must(read(box, buffer, 10) + 2);
    expect("read(fd: %d<*>, buf: %p, count: 10) = -1 EISDIR (Is a directory)", box, (void *)buffer);

    struct stat status;
    must(syscall(SYS_newfstatat, box, "a", &status, AT_SYMLINK_NOFOLLOW));
    expect("newfstatat(dfd: %d<*>, filename: \"a\", statbuf: {st_mode: S_IFREG|0600, st_size: 14, st_ino: %lu, "
           "st_nlink: 1, st_uid: %d, st_gid: %d, st_mtime: %ld}, flag: AT_SYMLINK_NOFOLLOW) = 0",
           box, status.st_ino, status.st_uid, status.st_gid, status.st_mtime);
    struct statx extended;
    must(statx(box, "a", 0, STATX_SIZE | STATX_MODE, &extended));
    expect("statx(dfd: %d<*>, filename: \"a\", flags: AT_STATX_SYNC_AS_STAT, mask: STATX_MODE|STATX_SIZE, buffer: "
           "{stx_mask: *, stx_mode: S_IFREG|0600, stx_size: 14, stx_ino: %lu, stx_nlink: 1, *}) = 0",
           box, status.st_ino);
    must(syscall(SYS_access, "box", R_OK | X_OK));
    expect("access(filename: \"box\", mode: R_OK|X_OK) = 0");
    char entries[256];
    must(syscall(SYS_getdents64, box, entries, sizeof(entries)));
    expect("getdents64(fd: %d<*>, dirent: [*\"a\"*], count: 256) = 72", box);
    must(symlinkat("a", box, "link"));
    must(readlinkat(box, "link", buffer, 20));
    expect("readlinkat(dfd: %d<*>, pathname: \"link\", buf: \"a\", bufsiz: 20) = 1", box);
    must(fchown(fd, -1, getgid()));
    expect("fchown(fd: %d<*>, user: -1, group: %d) = 0", fd, getgid());
    must(fcntl(fd, F_SETLK, &(struct flock){.l_type = F_WRLCK, .l_start = 2, .l_len = 3}));
    expect("fcntl(fd: %d<*>, cmd: F_SETLK, arg: {l_type: F_WRLCK, l_whence: SEEK_SET, l_start: 2, l_len: 3, l_pid: 0}) "
           "= 0",
           fd);
    must(flock(fd, LOCK_EX | LOCK_NB));
    expect("flock(fd: %d<*>, cmd: LOCK_EX|LOCK_NB) = 0", fd);

    // A descriptor keeps up with its file and its number.
    must(renameat2(box, "a", box, "b", RENAME_NOREPLACE));
    expect("renameat2(olddfd: %d<*>, oldname: \"a\", newdfd: %d<*>, newname: \"b\", flags: RENAME_NOREPLACE) = 0", box,
           box);
    must(fsync(fd));
    expect("fsync(fd: %d<%s/box/b>) = 0", fd, cwd);
    must(dup2(fd, fd + 64));
    expect("dup2(oldfd: %d<%s/box/b>, newfd: %d) = %d<%s/box/b>", fd, cwd, fd + 64, fd + 64, cwd);
    must(unlinkat(box, "b", 0));
    must(dup2(box, fd));
    expect("dup2(oldfd: %d<%s/box>, newfd: %d<%s/box/b (deleted)>) = %d<%s/box>", box, cwd, fd, cwd, fd, cwd);
    must(close(fd));
    expect("close(fd: %d<%s/box>) = 0", fd, cwd);
    close(fd);
    expect("close(fd: %d) = -1 EBADF (Bad file descriptor)", fd);

    int ends[2];
    must(pipe2(ends, O_CLOEXEC));
    expect("pipe2(fildes: [%1$d<pipe:[%3$lu]>, %2$d<pipe:[%3$lu]>], flags: O_CLOEXEC) = 0", ends[0], ends[1],
           inode_of(ends[0]));
    fd = must(memfd_create("notes", MFD_CLOEXEC));
    expect("memfd_create(uname: \"notes\", flags: MFD_CLOEXEC) = %d</memfd:notes (deleted)>", fd);
    fd = must(inotify_init1(IN_NONBLOCK));
    expect("inotify_init1(flags: IN_NONBLOCK) = %d<anon_inode:inotify>", fd);
    return 0;
}
