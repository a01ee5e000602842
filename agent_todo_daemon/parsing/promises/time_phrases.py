"""The look of a time ahead in running text. What it means is for `core.times` to say."""

from __future__ import annotations

from agent_todo_daemon.parsing.promises.english_words import WEEKDAY
from agent_todo_daemon.parsing.promises.spelling import any_of

_MONTH = any_of("""
    jan(?:uary)? feb(?:ruary)? mar(?:ch)? apr(?:il)? may june? july? aug(?:ust)? sep(?:t|tember)?
    oct(?:ober)? nov(?:ember)? dec(?:ember)?
""")
_ORDINAL = r"\d\d?(?:st|nd|rd|th)"
_PERIOD = "(?:weekend|week|month|year)"
_PART = "(?:morning|afternoon|evening|night)"
_AMOUNT = any_of("""
    \\d{1,4}(?:\\.\\d)? an? half_an one two three four five six seven eight nine ten twelve fifteen
    twenty thirty forty-five
""")
_AFTER_BY = "(?:(?<=by_)|(?<=on_)|(?<=before_))"
_ISO_DAY = r"\d{4}[-/]\d\d?[-/]\d\d?"
_ENGLISH_PIECE = any_of(f"""
    (?:the_)?day_after_tomorrow (?:later_)?today tonight tomorrow(?:_{_PART})? tmrw? this_{_PART}
    (?:(?:this|next|this_coming)_)?{WEEKDAY}(?:_{_PART})? (?:this|next)_{_PERIOD} the_weekend
    {_AFTER_BY}(?:mon|tues?|wed|thu|thurs|fri) eo[dwmb] cob noon midday midnight
    (?:the_)?end_of_(?:the_|this_|next_)?(?:day|today|tomorrow|business|{WEEKDAY}|{_PERIOD}|{_MONTH})
    close_of_business (?:week|month|year)[_-]end {_ISO_DAY} (?<=by_)\\d\\d?/\\d\\d?
    {_MONTH}\\.?_\\d\\d?(?:st|nd|rd|th)?(?:,?_20\\d\\d)?
    \\d\\d?(?:st|nd|rd|th)?_(?:of_)?{_MONTH}(?:_20\\d\\d)?
    {_AFTER_BY}the_{_ORDINAL}(?!_(?!at|and|so)[a-z]) \\d\\d?(?::\\d\\d)?_?[ap](?:m|\\.m)(?:_utc)?
    \\d\\d?:\\d\\d(?:_utc)?
    (?:in|within)_(?:about_|the_next_)?{_AMOUNT}_?(?:minutes?|mins?|hours?|hrs?|h|days?|weeks?|months?)
    within_the_(?:next_)?hour in_the_next_hour
""")
ENGLISH_TIME = (
    rf"\b(?:(?:by|before|on|at|no later than) )?{_ENGLISH_PIECE}\b"
    rf"(?:,? (?:(?:at|by|before|on) )?{_ENGLISH_PIECE}\b){{0,2}}(?: at \d\d?\b(?![:%]))?"
)

_NUMBER = r"(?:\d{1,4}|[一二两三四五六七八九十]{1,3})"
_WEEK = "(?:周|星期|礼拜)"
_CHINESE_PIECE = any_of(f"""
    [今明][天日早晚] 大?后天 (?:下下?|本|这)个?{_WEEK}(?:(?!一定)[一二三四五六日天末初])?
    {_WEEK}[一二三四五六日天末] (?:下|本|这)个?月(?:[底末初]|{_NUMBER}[日号])?
    (?:今年|[月年])底 月末
    (?:\\d{{4}}_?年_?)?{_NUMBER}_?月_?(?:{_NUMBER}_?[日号]|底)
    {_NUMBER}_?[日号](?=_?(?:[之以]?前|[上下]午|[给发交提把完上我])) {_ISO_DAY} 一早 早上 [上中下]午
    傍晚 晚上 凌晨 下班
    (?:(?<=[午晚上早天])|(?!一点|两点|三点|几点)){_NUMBER}_?点(?:半|钟|整|{_NUMBER}分?)?
    \\d\\d?:\\d\\d (?:{_NUMBER}|半)_?个?半?(?:分钟|小时|钟头|天|{_WEEK}|月)[之以]?[内后]
""")
CHINESE_TIME = (
    rf"(?<![上每\d]){_CHINESE_PIECE}(?: ?{_CHINESE_PIECE}){{0,3}}(?: ?[之以]?[前内](?![端容部存]))?"
)
