import pytest

from agent_todo_daemon.forum.mentions import Roster, mentioned_names
from tests.forum.stand_in import names_that_1_0_4_sees


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("@ann, @bob-2 and @ann", ["ann", "bob-2"]),
        ("**@ann** __@bob__ `@cy`", ["ann", "bob", "cy"]),
        ("__**@ann**__", ["ann"]),
        ("_@ann_", ["ann_"]),
        ("**@ann**x", ["annx"]),
        ("ask**@ann**", ["ann"]),
        ("@ann.lee", ["ann"]),
        ("Done.@ann (@bob)", ["ann", "bob"]),
        ("@ann@bob", ["ann", "bob"]),
        ("@张三 请看", ["张三"]),
        ("@张三请看", ["张三请看"]),
        ("请@张三，看PR@李四，再问@ann", ["张三", "李四", "ann"]),
        ("@ and @!", []),
    ],
)
def test_names_are_found_as_1_0_4_finds_them(text, names):
    assert mentioned_names(text) == names_that_1_0_4_sees(text) == names


@pytest.mark.parametrize(
    "address", ["me@bob.example", "a.b+@bob.example", "josé@bob.example", "ssh root@bob"]
)
def test_an_address_is_no_mention(address):
    assert mentioned_names(f"@ann see {address}") == ["ann"]


ROSTER = Roster(
    ["coder", "coder-2", "ann", "Ann Lee", "ann.b", "张三", "张三丰", "Bo", "BO", "josé"]
)


@pytest.mark.parametrize(
    ("text", "reached", "missed"),
    [
        ("@Coder, @CODER-2", ["coder", "coder-2"], []),
        ("@coder请看", ["coder"], []),
        ("请＠coder看，＠ｃｏｄｅｒ", ["coder", "coder"], []),
        ("@张三请看 @张三丰呢 @张三PR", ["张三", "张三丰", "张三"], []),
        ("@coderさん @JOSE\u0301", ["coder", "josé"], []),
        ("_@ann_ **@ann**x __@coder__ @ann's", ["ann", "ann", "coder", "ann"], []),
        ("@ann lee, @ann.b and @ann.", ["Ann Lee", "ann.b", "ann"], []),
        ("@ann leeks", ["ann"], []),
        ("@ann@coder", ["ann", "coder"], []),
        ("@coders @coder-3 @coder_x @李四", [], ["coders", "coder-3", "coder_x", "李四"]),
        ("@Bo @BO @bo", ["Bo", "BO"], ["bo"]),
        ("me@coder.example root@Coder me＠coder.example @ @!", [], []),
        ("`@Coder` `@property` `＠coder` `@coder`", ["coder"], []),
        ("```py\n@Coder\n@cache\n```\n@Ann", ["ann"], []),
        ("Run:\n\n    @Coder\n\n@Ann", ["ann"], []),
        ("https://a.example/@Coder [@Ann](/x) https://a.example，@Ann", ["ann"], []),
        ("npm i @types/node @Coder/cli", [], []),
        ("@Coder/@Ann", ["coder", "ann"], []),
    ],
)
def test_members_are_found_as_people_type_them(text, reached, missed):
    found = list(ROSTER.mentions_in(text))
    assert [mention.member for mention in found if mention.member] == reached
    assert [mention.typed for mention in found if not mention.member] == missed
