"""Whether a folder lies on this machine's own disk, or on a network's."""

from pathlib import Path

_LOCAL = {
    *("ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"),
    *("apfs", "hfs", "ufs", "ntfs", "ntfs3", "refs"),
}


def is_local(folder: Path) -> bool:
    """False where in doubt."""
    import psutil

    place = folder.resolve()
    try:
        mounts = [m for m in psutil.disk_partitions(all=True) if place.is_relative_to(m.mountpoint)]
    except OSError:
        return False
    # Of two at one place, the later hides the earlier.
    mount = max(reversed(mounts), key=lambda m: len(m.mountpoint), default=None)
    return bool(mount and mount.fstype.lower() in _LOCAL and "remote" not in mount.opts.split(","))
