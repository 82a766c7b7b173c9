from opscope.base import CustomDevice, Settings, save_settings


def test_devices_are_listed_and_tested(cli, sshd):
    devices = {"lab": sshd.device("cp a b"), "typo": CustomDevice("./absent")}
    save_settings(Settings(devices=devices))
    listed = cli("devices", "--json").json["devices"]
    assert [each["name"] for each in listed] == ["simulator", "iree", "lab", "typo"]
    for name, status, words in (
        ("lab", 0, "Reached npu-box"),
        ("typo", 1, "./absent is not found"),
        ("iree", 2, "no device of your own"),
    ):
        result = cli("devices", "--test", name)
        assert (result.exit_code, words in result.output) == (status, True)
