import numpy as np


def test_about_lists_the_real_tools(workbench, click_action, settle):
    click_action("help.about")
    settle()
    items = {item.name: item for item in workbench.tabs.current().table.rows()}
    assert items["numpy"].version == np.__version__
    assert items["iree-compile"].found


def test_glossary_and_shortcuts(workbench, click_action):
    click_action("help.glossary")
    assert "UB: Unified Buffer" in workbench.tabs.current().text.toPlainText()
    click_action("help.shortcuts")
    assert workbench.actions_["compile"] in workbench.tabs.current().table.rows()
