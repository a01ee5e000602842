"""The ways in which a Chinese sentence commits its writer. It is read a clause at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator

from agent_todo_daemon.parsing.promises.cues import Form, Opening, any_of

_NUMBER = r"[\d一二两三四五六七八九十半几]{1,3}_?"
_TIME = any_of(rf"""
    [今明后听][天早晚日朝] [这本下]个?(?:周|月|星期|礼拜) (?:周|星期|礼拜)[一二三四五六日天末] 夜里
    [月年]底 [上中下][午昼] [早晚]上 那天 准时 [过隔]一阵 转头 阵间 每个?整点 凌晨 傍晚 前一[天晚]
    (?:下班|放工|收工|睡|[午晚]饭)[前后] [早晚][晚些] 每个?(?:[天日周晚月隔]|工作日|星期|半?小时)
    {_NUMBER}个?半?(?:分钟?|小时|天|周|秒|工作日)[之以]?[后内] 过{_NUMBER}个?(?:分钟|小时|天) 随后
    这[两几]天 \d\d?:\d\d 稍[后晚] 回头 [晚迟晏]一?[点些](?:时候)? [待等过一]会儿? 等一?下 等等 到点
    (?:\d\d?_?[点号日月]|[二两三四五六七八九十]{{1,2}}点|(?<=[晨午])一点)(?:半|{_NUMBER}分?)? 届时
    [一二三四五六七八九十]{{1,3}}(?:月[份底初中]?|号)的?
    尽[快早] 第一时间 到时候? 后续 接下来 下一步
""")
_AT_ONCE = "(?:马上|立[刻即马]|即刻|这就|现在(?:就|开始)|正在)"
_AFTER = any_of("""
    完[成毕]?了? 好了? 的时候 结束 (?<![最然])[之以]?后(?![端台面]) 到了
    有(?:结果|消息|进展|动静|变[化动]|异常|回[复音]|更新) 出来 搞掂 一.?[到好回来].?(?=就|即刻)
""")
_TELL = any_of("""
    (?:告诉|通知|提醒|告知|知会|回复|答复|转告|联系|[叫喊发回复传催给找话转答敲@]_?|[交给]到)给?(?:你|大家)
    另行(?:告知|通知) 呈上 汇报 回报 同步 再报 [跟和向同]你(?:说|讲|报|确认|反馈|打招呼)
    [发贴](?:到|在|过来|上来|出来|群|链接|连结|这) 奉上 说一声
""")
LATER = f"{_TIME} {_AFTER}[,就再会我] {_TELL}"
REPORTS = f"{_TELL} 盯 监控 留意 关注 观察 看住 守着"

# 会 is also a part of nouns: 会议, 开会.
_WILL = "(?<![开机约聚晚例周])会(?![议员场]|计[师报部])"
_MODAL = f"(?:{_WILL}|将|打算|准备(?!好)|计划|争取|负责|保证|承诺|要|得)"
_ADVERB = "(?:[先来去再就]|[继持陆]续|接着|重新|现在|而家|还在|抓紧|顺[手便]|逐.|分批|一定)"
_LEAD = any_of(f"""
    {_TIME} {_AT_ONCE} {_ADVERB} {_MODAL} 这边 [之以]?[前内后] 的(?=..?点) 一早 最[晚迟慢] 肯定 优先
    直接 一[起并] 统一 [也还都在于_] 需要(?=先)
""")
# Chinese marks no tense, so with no modal or time the verb itself must be one of action.
_ACT = any_of("""
    [改修补写查做发提测跑加删搞弄调建开换找催盯拆画试搭拉传贴读列排核验约订寄抓转推清迁交出合翻重另包报搜挑算计跟守整]
    [把帮给替按] 搞定 升级 处理 更新 部署 安排 联系 确认 跟进 检查 分析 研究 优化 汇总 解决
    完成 对[比一] 上[线传] 看[看一下] 问[问一] 下载 执行 生成 定位 观察
    .{1,10}(?:一[下遍版份]|[后完]再)
""")
_NO_WORK = any_of(r"""
    .{0,2}(?:不(?![过同断])|没|未必|无法|可能|也许|大概|应该|恐怕|估计|可以|(?<!把)已|刚|曾|一直(?![盯守跟])|通常|一般|主要)
    .?(?:觉得|认为|以为|建议|推荐|猜|理解|明白|知道|承认|同意|喜欢|希望|发现|[看收]到(?!.*后)|[倾偏]向|[请休]假)
    .{0,2}(?:记[住得下着在]|牢记|注意|小心|努力|尽力(?!.{3})|改进|遵守|保持|尊重|避[免开]|称|忘|假设|放心|加油|出错|考虑|简短)
    .{0,4}用.{1,12}(?:回[答复]|交流|显示|称呼|语气|格式) 等(?![一下会到]|.*[再就])
    [选的有被陪很挺太是能只自聊我当] 说(?!一声) 这[么样] 晚[了一] 叫你(?![起醒]) [快慢]一?[点些]
    一[点些] 直说 想(?!.?办法) 需要(?![再先])
""")
# 看看 and 确认下 are still to be done, whatever follows them.
_BRIEFLY = r"(.)\1|..下[^来]"
_TALK = any_of("""
    .{0,5}(?:解释|说明|介绍|总结|回答|举个|澄清|补充一|声明|强调|比方|结论|说法|[讲说聊][一说讲聊两])
    .*(?:如下|下[面表])
""")
_PAST = any_of(r"""
    (?<![为除])了(?!解|.{0,3}[后再就叫告通发]) 过\W*$ [查看试做改跑测说发踩]过(?![一去来]) 已经
    (?<![新大小])的\W*$ 的是 (?:发现|觉得|确认是) ^..下来 ^[^把给帮]{2}的
""")
_WRITER = "(?<![给跟对叫诉是帮和找向喊催知要@])我(?!们[^这会将]|[的妈爸])[们方]?|(?<!你)本人"
_ANOTHERS_WORK = any_of(r"""
    [我他她它由请] 对方 系统 自动 客服 脚本 任务 记得 建议 可以 即可 需要 麻烦 ^你 .[^你]说(?!一?声)
    来得及 商家 短[信讯] 简讯 [没无]法 比较好 [吧看]\W*$
""")
_ANOTHERS_TOPIC = "建议|[他她]|..说(?![法的])|(?:是|安排):|表示|快递|师傅"
_BARE = any_of(rf"""
    稍[等候] 等等?我(?=[一几\d]|消息) 交给我 包在?我 ^开[干工搞] 给我{_NUMBER}个?(?:分钟|小时|天)
    (?:我来|我[包接]了|认领了|归我|由我负责|(?<!退款)(?:处理|查询)中)\W*$
""")


def openings(plain: str) -> Iterator[Opening]:
    for found in re.finditer(r"(?:[^,()—|→:]|:(?=\d\d)){1,80}", plain):
        clause, start = found[0], found.start()
        if bare := re.search(_BARE, clause):
            yield Opening(Form.BARE, start + bare.start(), start + bare.end())
        topic = plain[:start].rpartition("我")[2]
        if writer := re.search(_WRITER, clause):
            opening = _with_subject(clause, writer)
        elif re.search(_ANOTHERS_WORK, clause) or re.search(_ANOTHERS_TOPIC, topic):
            continue
        else:
            opening = _subjectless(clause)
        if opening and _is_work(clause + plain[found.end() : found.end() + 1].strip(":"), opening):
            yield Opening(opening.form, start + opening.start, start + opening.work)


def _with_subject(clause: str, writer: re.Match[str]) -> Opening | None:
    topic, rest = clause[: writer.start()], clause[writer.end() :]
    if re.search("[不没别](?!管|用|问题|完|好|过|动静)|[他她]们?让|你可以", topic[-6:]):
        return None
    work = re.sub(f"{_LEAD}*+", "", rest, count=1)
    lead = rest.removesuffix(work)
    is_dated = re.search(_TIME, topic + lead) or re.search(f"{_AFTER}$|^等|的话$", topic)
    is_planned = re.search(f"{_MODAL}|[再就去]|{_AT_ONCE}", lead) or re.match(_BRIEFLY, work)
    if re.search(_PAST, work) and not (is_planned or ((lead or is_dated) and work[:1] == "把")):
        return None
    if re.search(_MODAL, lead) or is_dated or re.match(f".*{_TELL}|{_TIME}", work):
        return Opening(Form.FUTURE, writer.start(), writer.end() + len(lead))
    is_under_way = is_planned or re.search(_ADVERB, lead) or re.search("再|继续|开始", work)
    if is_under_way or re.match(f"(?![查找看]到|.得|.出来){_ACT}", work):
        return Opening(Form.PRESENT, writer.start(), writer.end() + len(lead))
    return None


def _subjectless(clause: str) -> Opening | None:
    """With no subject, only a time or an event, and then at once the work, shows a commitment."""
    if found := re.match(rf"\W*(?:{_AT_ONCE}|在(?=[查看改弄跑]了)){_LEAD}*+", clause):
        return Opening(Form.PRESENT, 0, found.end())
    for found in re.finditer(f"({_TIME}|{_AFTER}|{_AT_ONCE})({_LEAD}*+)", clause):
        topic, work = clause[: found.start()].strip(), clause[found.end() :]
        # In "发货后京东会通知你" and "它明天会重启", 会 follows a subject of another.
        is_anothers = "会" in found[2] and re.fullmatch("[^午天晚果]+", topic)
        is_act = re.match(f"(?!发货|出来|开[始会]){_ACT}", work) and re.match(_TIME, found[1])
        is_own = re.match(f".{{0,8}}{_TELL}|补", work) or re.search("接着|继续|^再", found[2])
        # "预算表周五前交" is a promise and "房租月底交" is not: only the first sets a limit.
        is_whole = not topic or re.search("最[晚迟慢]|[前内]|一定", clause[: found.end()])
        if is_anothers or re.search(f"^[^会]{{2,4}}{_WILL}|{_PAST}", work):
            continue
        if is_own or (is_act and is_whole):
            return Opening(Form.FUTURE, 0, found.end())
    return None


def _is_work(clause: str, opening: Opening) -> bool:
    work, is_later = clause[opening.work :], re.search(f"{_TIME}|{_AFTER}", clause)
    if not any(map(str.isalnum, work)):
        return (not work and len(clause) < 40) or bool(re.search("继续|负责", clause))
    if re.match(_NO_WORK, work):
        return bool(is_later and re.match(f"[^不没]{{0,6}}(?:{_TELL}|说\\W*$)", work))
    return bool(is_later or not re.match(_TALK, work))
