from xml.etree import ElementTree

from opscope.reports import JUnitCase, write_junit


def test_counts_and_messages_survive_hostile_text(tmp_path):
    path = tmp_path / "new folder" / "junit.xml"
    write_junit(
        path,
        "算子",
        [
            JUnitCase("good", "passed", seconds=1.5),
            JUnitCase('<a href="x">&', "failed", "8 wrong \x1b[31m]]>", 0.25),
            JUnitCase("gone", "error", "no such file"),
            JUnitCase("later", "skipped", "cannot compile"),
        ],
    )
    suite = ElementTree.parse(path).getroot().find("testsuite")
    assert suite.attrib == {
        "name": "算子",
        "tests": "4",
        "failures": "1",
        "errors": "1",
        "skipped": "1",
        "time": "1.750",
    }
    assert [[e.tag for e in case] for case in suite] == [
        [],
        ["failure"],
        ["error"],
        ["skipped"],
    ]
    assert suite[1].get("name") == '<a href="x">&'
    assert suite[1][0].get("message") == "8 wrong \ufffd[31m]]>"
