"""A reader who talks to the server as the reading room does, without a browser."""

import secrets

import httpx

from niceai.nice import CATEGORIES
from tests.builders import BOX, PASSWORD


class HttpReader:
    def __init__(self, url, name):
        self.http = httpx.Client(headers={"x-reader": name}, timeout=120, trust_env=False)
        self.http.post(f"{url}/login", data={"name": name, "password": PASSWORD})
        self.tokens = self.http.get(f"{url}/reading/queue").raise_for_status().json()["tokens"]

    def send(self, url, entry):
        """True once the server has acknowledged it."""
        try:
            answer = self.http.post(f"{url}/reading/reads", json=[entry])
        except httpx.TransportError:
            return False
        return answer.is_success and answer.json()[0]["refusal"] is None


def entry(token, comment=""):
    answer = {"box": list(BOX), "choices": dict.fromkeys(CATEGORIES, 3), "comment": comment}
    return {"key": secrets.token_hex(16), "token": token, "answer": answer}
