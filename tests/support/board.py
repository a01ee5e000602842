"""The daemon with its board on."""

import json
import re

from prometheus_client.parser import text_string_to_metric_families

from tests.support.forum import send


class Board:
    def __init__(self, home, first=(), web=None, **settings):
        home.settings(json.dumps({"web": {"listen": "127.0.0.1:0"} | (web or {})} | settings))
        self.daemon = home.daemon(first=first)
        self.url = re.search(r"the board is at (\S+)", self.daemon.log)[1]

    def get(self, path, **headers):
        return send(self.url, "GET", path, headers=headers)

    def post(self, path, form, **headers):
        return send(self.url, "POST", path, form, headers)

    def metric(self, name, **labels):
        for family in text_string_to_metric_families(self.get("/metrics").text):
            for sample in family.samples:
                if (sample.name, sample.labels) == (f"agent_todo_{name}", labels):
                    return sample.value
        return None
