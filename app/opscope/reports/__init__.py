"""Results as files for other people and programs: HTML and JUnit XML."""

from opscope.reports._junit import JUnitCase, write_junit

__all__ = ["JUnitCase", "write_junit"]
