"""Cues: the words that signal one thing in English and in Chinese, and the spelling they read."""

from __future__ import annotations

import re
from collections.abc import Iterator
from enum import Enum, auto
from functools import cached_property
from string import ascii_lowercase, ascii_uppercase
from typing import NamedTuple

# Only the characters that some rule reads. Each is followed by its simplified form.
_TRADITIONAL = """
丟丢 並并 佈布 併并 來来 係系 個个 們们 備备 傢家 傳传 傾倾 儘尽 優优 兒儿 內内 兩两 冊册 別别
刪删 剛刚 創创 劃划 動动 務务 匯汇 問问 單单 嗎吗 噹当 嚮向 執执 報报 奪夺 媽妈 實实 審审 寫写
將将 對对 屆届 幫帮 幾几 強强 彆别 彔录 彙汇 後后 從从 復复 應应 捱挨 換换 擬拟 斷断 於于 昇升
時时 晝昼 暫暂 曏向 會会 朮术 東东 構构 樣样 檔档 檢检 檯台 權权 歡欢 歸归 氣气 決决 沒没 況况
淩凌 測测 準准 滾滚 潔洁 為为 無无 煩烦 爭争 爲为 猶犹 現现 畢毕 畫画 異异 當当 發发 盡尽 監监
確确 碼码 禮礼 種种 稱称 箇个 節节 範范 簡简 紀纪 約约 級级 紹绍 終终 結结 給给 統统 經经 綫线
緊紧 線线 總总 繫系 繼继 續续 纔才 聯联 聲声 聽听 脩修 腳脚 臺台 舉举 萬万 薦荐 處处 號号 術术
衕同 裏里 補补 裡里 複复 覈核 見见 覺觉 觀观 訂订 計计 記记 設设 許许 訴诉 註注 証证 評评 詢询
試试 話话 該该 認认 語语 誤误 說说 説说 誰谁 調调 請请 諒谅 論论 諾诺 講讲 謝谢 證证 譯译 議议
讀读 變变 讓让 負负 貨货 責责 貼贴 載载 輯辑 轉转 辦办 迴回 這这 週周 進进 過过 適适 遲迟 遷迁
選选 還还 邊边 邏逻 郵邮 釋释 錄录 錯错 錶表 鍾钟 鏈链 鐘钟 開开 間间 閤合 閱阅 闆板 關关 陞升
陣阵 陸陆 隊队 隨随 隻只 靜静 項项 順顺 預预 領领 頭头 題题 願愿 顯显 颱台 饋馈 馬马 驗验 髮发
佇伫 啟启 導导 師师 幹干 慮虑 憶忆 掛挂 査查 滙汇 獲获 練练 羣群 蒐搜 訓训 讚赞 財财 較较 遞递 飯饭
買买 賣卖 銷销 徵征 閉闭 蓋盖 賬账 帳账 鬧闹 麵面 麼么 點点 齣出 著着 覆复 啓启 絕绝 贊赞 録录 閲阅
麽么 揀拣 輸输 擇择 資资 訊讯 員员 場场 閣阁 連连
"""
_FOLDED = str.maketrans(
    {
        **{chr(code): chr(code - 0xFEE0).lower() for code in range(0xFF01, 0xFF5F)},
        **dict(zip(ascii_uppercase, ascii_lowercase, strict=True)),
        **{pair[0]: pair[1] for pair in _TRADITIONAL.split()},
        **dict.fromkeys("’‘ʼ´", "'"),
        **dict.fromkeys("“”「」『』", '"'),
        "。": ".",
        "–": "—",
        "妳": "你",
        "您": "你",
        # Cantonese
        **dict(zip("唔冇畀俾咗嘅佢嚟睇哋搵揾啲喺", "不没给给了的他来看们找找些在", strict=True)),
    }
)


class Form(Enum):
    """How a sentence commits."""

    FUTURE = auto()  # "I'll fix it", "Update to follow"
    PRESENT = auto()  # "Let me look", "Checking now": the reply itself may go on to do it
    BARE = auto()  # "On it", "One moment": it names no work


class Opening(NamedTuple):
    """Where in a sentence a commitment starts, and where the words for its work do."""

    form: Form
    start: int
    work: int


def fold(text: str) -> str:
    """Return the text in lower case, half width and simplified characters, at the same length."""
    return text.translate(_FOLDED)


def any_of(words: str) -> str:
    """Join patterns parted by white space. `_` stands for a space."""
    # An escaped space lets the result stand as one word in another list.
    return "(?:" + "|".join(words.split()).replace("_", r"\x20") + ")"


class Cue:
    """One signal in folded text, as two lists for `any_of`. Each is compiled when first needed."""

    def __init__(self, english: str = "(?!)", chinese: str = "(?!)") -> None:
        edge = "(?!(?<=[a-z0-9_])[a-z0-9_])"
        self._sources = edge + any_of(english) + edge, any_of(chinese)

    @cached_property
    def _english(self) -> re.Pattern[str]:
        return re.compile(self._sources[0], re.ASCII)

    @cached_property
    def _chinese(self) -> re.Pattern[str]:
        return re.compile(self._sources[1])

    def finditer(self, text: str) -> Iterator[re.Match[str]]:
        return (found for one in self._patterns(text) for found in one.finditer(text))

    def _patterns(self, text: str) -> list[re.Pattern[str]]:
        return [self._english, self._chinese] if is_chinese(text) else [self._english]

    def search(self, text: str) -> re.Match[str] | None:
        return next(filter(None, (one.search(text) for one in self._patterns(text))), None)

    def match(self, text: str) -> re.Match[str] | None:
        return next(filter(None, (one.match(text) for one in self._patterns(text))), None)


def is_chinese(text: str) -> bool:
    return not text.isascii() and re.search("[一-鿿]", text) is not None
