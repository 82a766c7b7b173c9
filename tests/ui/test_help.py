import numpy as np


def test_about_lists_the_real_tools(workbench, click_action, settle):
    click_action("help.about")
    settle()
    items = {item.name: item for item in workbench.view.table.rows()}
    assert items["numpy"].version == np.__version__
    assert items["iree-compile"].found


def test_glossary_and_shortcuts(workbench, click_action):
    click_action("help.glossary")
    assert "UB: Unified Buffer" in workbench.view.text.toPlainText()
    click_action("help.shortcuts")
    assert workbench.commands["compile"] in workbench.view.table.rows()
