"""One spelling for the rules to read. It keeps the length, so a place in it is one in the text."""

from __future__ import annotations

import re
from string import ascii_lowercase, ascii_uppercase

# Only the characters that some rule reads. Each is followed by its simplified form.
_TRADITIONAL = """
會会 來来 將将 負负 責责 進进 給给 後后 頭头 這这 馬马 著着 們们 個个 時时 間间 週周 點点 禮礼
號号 鐘钟 內内 兩两 現现 於于 遲迟 為为 開开 過过 裡里 裏里 邊边 幫帮 讓让 請请 說说 話话 講讲
問问 訴诉 認认 覺觉 議议 記记 發发 見见 聽听 沒没 無无 別别 經经 剛刚 總总 遠远 從从 應应 該该
許许 嗎吗 麼么 誰谁 還还 處处 補补 寫写 測测 試试 檢检 審审 閱阅 覆复 復复 複复 調调 報报 佈布
併并 並并 構构 實实 優优 刪删 遷迁 級级 驗验 證证 確确 對对 聯联 繫系 絡络 溝沟 協协 盤盘 統统
計计 劃划 畫画 設设 準准 備备 編编 譯译 續续 繼继 蹤踪 監监 觀观 歸归 領领 辦办 結结 匯汇 彙汇
錄录 檔档 碼码 單单 書书 釋释 紹绍 簡简 舉举 謝谢 當当 條条 虛虚 擬拟 據据 儘尽 盡尽 爭争 緊紧
隨随 順顺 親亲 動动 細细 約约 預预 煩烦 願愿 與与 傳传 換换 轉转 滾滚 啟启 關关 線线
離离 資资 訊讯 郵邮 評评 較较 學学 習习 慣惯 選选 擇择 決决 帶带 裝装 載载 擴扩 縮缩 側侧
戶户 產产 員员 稱称 範范 樣样 類类 項项 務务 錯错 誤误 題题 腳脚 數数 庫库 長长 響响 夠够 暫暂
餘余 屆届 際际 參参 輪轮 靜静 儲储 標标 註注 訂订 導导 採采 則则 須须 詢询 難难 敗败 撥拨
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
        "唔": "不",
    }
)


def fold(text: str) -> str:
    """Return the text in lower case, half width and simplified characters."""
    return text.translate(_FOLDED)


def any_of(words: str) -> str:
    """Join patterns parted by white space, longest first. `_` stands for a space."""
    choices = sorted(words.split(), key=len, reverse=True)
    # An escaped space lets the result stand as one word in another list.
    return "(?:" + "|".join(choices).replace("_", r"\x20") + ")"


def pattern(*choices: str) -> re.Pattern[str]:
    """Compile with ASCII word edges, so that an English word may touch a Chinese one."""
    return re.compile("|".join(choices), re.ASCII)
