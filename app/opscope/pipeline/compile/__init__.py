"""Running a toolchain's passes, and saving a failure so that it can be run again."""
