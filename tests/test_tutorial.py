"""The tutorial's story, with the stand-in gateway. The chat must hear what the page says."""

import re

from tests.support.chat import SWITCHED_ON, ChatService, Room, id_in
from tests.support.gateway import NEW, StandInGateway
from tests.test_manual import blocks, shell, text_of

ID = "1a2b3c4d"


def test_the_tutorial(home):
    page = text_of("docs/tutorial.md")
    _, looking, hurrying, looking_back = blocks(page, "sh")
    promise = re.search("agent   (I'll .*)", page)[1]
    with StandInGateway(home, NEW) as gateway:
        gateway.agents("main", plugins=SWITCHED_ON)
        gateway.script("Should I include the staging server?\nTASK_ASK")
        service, room = ChatService(gateway), Room()
        home.daemon()
        receipt = room.reply(promise, room.turn("Are the logs clean?"))
        task = id_in(receipt)
        assert re.fullmatch(r"⏰ Scheduled for .*\. To cancel: /todo cancel \w+", receipt)
        assert "it is not due until" in shell(looking.replace(ID, task)).out
        assert not gateway.turns

        shell(hurrying.replace(ID, task))
        service.wait_for(room)
        assert "> Are the logs clean?" in gateway.turns[0]["message"]
        gateway.script("Two timeouts at 03:12, and nothing since.\nTASK_DONE")
        confirmation = room.command(f"answer {task} No, only production.")
        heard = [confirmation, *service.wait_for(room, 2)]
        assert "main: runs 2" in shell(looking_back.replace(ID, task)).out
        lines = "\n".join(heard).replace(task, ID).splitlines()
        assert [line for line in lines if line not in page] == []
