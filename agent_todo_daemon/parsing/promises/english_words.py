"""The English vocabulary: what is work, what only sounds like it, and what points ahead."""

from __future__ import annotations

from agent_todo_daemon.parsing.promises.spelling import any_of

# After "I'll" any verb may be work. "Will" and "Let me" need one of these, or a clear object.
WORK_VERB = any_of("""
    add address adjust amend analy[sz]e announce answer apply archive ask assign audit automate
    back_up backfill backport benchmark bisect book build bump change chase check cherry-pick
    circle_back clean close collect come_back commit compare compile complete configure confirm
    contact convert coordinate correct cover create cut debug delete deliver deploy dig disable do
    document double-check draft drop edit email enable escalate evaluate export extend file fill
    finali[sz]e find finish fix flag follow_up forward gather generate get give grab handle have
    implement inspect install investigate keep_you keep_an_eye land let_you_know loop look
    make measure merge message migrate monitor move notify open own patch pick pin ping polish port
    post prep prepare profile proofread publish pull push put raise reach_out read rebase rebuild
    recheck redo refactor refresh regenerate release remove rename replace reply report repro
    re(?:structure|word|order|send|new|submit|schedule|train|name|open|cord) drain cancel call order
    go_(?:through|over) tell clear talk_to fold
    reproduce re-?run re-?test research resolve respond restart restore retry revert review revise
    revisit rework rewrite roll rotate run schedule send set share ship sort spin_up split start
    submit swap switch sync tackle tag take test tidy trace track translate triage try tweak update
    upgrade upload validate verify wire work wrap write
""")

_UNSURE_ADVERB = any_of("""
    only probably likely possibly hopefully potentially hardly usually normally typically generally
    occasionally rarely automatically happily gladly briefly
""")
# Words that may stand between "I'll" and the verb that matters.
FILLER = any_of(f"""
    (?!{_UNSURE_ADVERB}|reply|apply|supply)[a-z]+ly
    also then now just first next still soon later today tomorrow instead therefore of_course
    go_ahead_and go_and be_sure_to make_sure_to make_sure_i remember_to try_to try_and aim_to
    do_my_best_to continue_to
""")

_DENIAL = f"""
    not never no neither maybe perhaps always often sometimes {_UNSURE_ADVERB}
    need require want have_to have_no avoid refrain
"""
_PART_OF_A_SPEECH = any_of("""
    saying noting the_(?:good|bad|short|basics|obvious) a_(?:caveat|warning|question|note)
""")
# Any other verb with "you" as its object is talk: "I'll stop you there".
_DONE_FOR_SOMEONE = any_of("""
    send give get keep ping update email remind notify message drop call tag text write shoot tell
    credit wake ring brief add invite cc loop dm book find make build put set walk show alert
    contact inform forward help grant assign fill bring draft
""")
_TALK = f"""
    admit confess concede grant_(?:you|that) correct_myself
    (?!check|confirm|verify|ensure|test|document)\\w+_that_(?:it's|i|i'm|there's|this_is) say bet
    wager guess assume presume suppose argue agree disagree
    note(?!_(?:this|it|that|the_\\w+)_(?:in|on)_the) point_out mention(?!_(?:it|this|that)_to)
    stress emphasi[sz]e reiterate repeat_(?:myself|that|what) paraphrase quote spare
    put_it_(?:this|another|simply|plainly|bluntly) level_with cut_to get_to_the_point
    get_(?:straight|right)_to_the have_you_know tell_you_(?:what|this|why|one)
    add_that(?!_(?:to|in|as|now|today|tomorrow)\\b|$) add_one_(?:more_)?(?:caveat|thing|note)
    give_you_(?:that|credit|the_short|the_gist|an_example)
    give_(?:it_to_you|credit|you_a_(?:quick|short|brief)) make_(?:this|it)_(?:quick|brief|short)
    make_no play_devil eat_my call_(?:it|this|that)
    call_them(?!_(?:when|once|back|at|on|to|after|again|and|first|now|today|tomorrow|this)\\b)
    refer_to flag_that preface warn caution take_(?:\\w+_){{1,3}}as bite hand_it_to take_your
    take_the_(?:blame|compliment|win|hint|liberty)
    take_(?:that|this|it)_(?:back|on_board|into|under|to_heart) take_a_(?:guess|break|step_back)
    own_(?:that|the|my)_mistake own_up second chalk thank apologi[sz]e echo
    (?:start|begin|open|close|end|finish|lead)_(?:with|by)_{_PART_OF_A_SPEECH}
    (?:break|split|divide)_(?:this|it|my_answer)_(?:up_)?into_\\w+_(?:parts|sections|points)
    (?!{_DONE_FOR_SOMEONE})[a-z]+_you(?!_know)
"""
_A_WAY_OF_BEHAVING = any_of("""
    say us be wait think mak gett learn do go th assum treat ignor answer reply root hop
""")
_KEPT_BY_WORKING = any_of(f"""
    (?:you|everyone|the_team|this_thread)_(?:posted|updated|informed|in_the_loop) an_eye
    (?!{_A_WAY_OF_BEHAVING}ing)[a-z]+ing
""")
_NO_ACTION = f"""
    wait await hold stand stay(?!_on_(?:it|this|top))
    stick remain sit sleep skip ignore defer abstain rest
    pass(?!_(?:\\w+_){{1,3}}(?:along|on_to|to)\\b) pause(?!_(?:the|your|all)\\b)
    stop(?=_here|_there|_now|_\\w+ing|$) step_(?:back|aside|away) back_off sign_off log_off bow
    leave(?!_(?:my_|some_|a_|inline_|detailed_)*(?:comments?|review|feedback|notes?))
    let(?!_(?:\\w+_){{1,3}}know) remember bear forget miss know understand believe trust think
    consider respect accept allow treat use rely
    go_(?:with|out|so_far|as_far|easy|along|by|for|quiet|one) try_my follow(?!_up|-up|_through) like
    love see(?!_(?:to|if|whether|what|why|that|about|it_through))
    catch_you talk_to_you_(?:later|soon|then)
    expect keep(?!_{_KEPT_BY_WORKING}) make_a_(?:mental_)?note(?!_(?:in|on)_the)
    do_(?:whatever|as_you|better|my_best|no|nothing|what_i_can) survive live lose fail become seem
    look_(?:forward|like) get_(?:it_wrong|out_of|an_error|notified|better|used)
    drop_(?:it|the_subject)(?=$) give_up recommend suggest choose opt refuse decline try(?=$)
"""
NOT_WORK = any_of(_DENIAL + _TALK + _NO_ACTION)

_PIECE_OF_TALK = any_of("""
    context background conclusion caveats? disclaimer judge?ment opinion analogy metaphor verdict
    gist reasoning takeaways? two_cents bottom_line thought observation confession point(?!_on)
""")
# Work only if it is put off: otherwise the reply itself goes on to do it.
TELLING = any_of(f"""
    [a-z]+_(?:with_)?(?:(?:an?|the|some|my|one|more|quick|bit_of)_){{0,3}}{_PIECE_OF_TALK}(?=$|_first|_here)
    explain(?!.*_to_(?:the|them|him|her)\\b) summari[sz]e recap describe outline show
    list(?!_(?:\\w+_){{1,3}}on\\b) cover(?!_(?:\\w+_){{0,3}}(?:shift|on-call)\\b) illustrate
    demonstrate clarify elaborate walk break_(?:it|this|that|them)_down break_down get_to_the risk
    venture hazard offer_(?:an?|one) lay_out focus answer discuss highlight
    (?:start|begin)_(?:by|with)_(?:explain|describ|summari[sz]|answer|list|outlin|defin)ing rephrase
    restate give_you_(?:an?_overview|two|three|some) go_(?:through|over)_(?:each|them|these)
    go_(?:through|over)_your_(?:questions|points) take_(?:these|them|your_\\w+)_(?:in|one)
    address_(?:each|your_(?:questions|points))
""")

_IDLE = any_of("""
    wait us keep stand stay leav assum think hop miss travell? be need rely sitt root noth sign hold
""")
# The few ways in which "I'll be" is followed by work.
BEING_AT_WORK = any_of(f"""
    back_(?:with|to_you) in_touch done finished on_(?:it|this|that) the_one ready_with
    (?!{_IDLE}ing)[a-z]+ing
""")

WEEKDAY = "(?:mon|tues|wednes|thurs|fri|satur|sun)day"
LATER = any_of(f"""
    tomorrow tmrw? tonight today later soon shortly afterwards? asap eo[dwm] cob {WEEKDAY} overnight
    this_(?:morning|afternoon|evening|week|weekend|month|sprint) next_(?:week|month|sprint)
    (?:in|within)_(?:about_)?(?:\\w+_){{1,3}}(?:minutes?|mins?|hours?|days?|weeks?|bit) in_a_bit
    by_(?:\\d+\\w*|noon|midnight|end|the_end|jan\\w*|feb\\w*) first_thing get_back report_back
    within_the_hour right_after after_(?:lunch|the) come_back circle_back follow_up let_you_know
    separately (?:separate|follow-up)_\\w+
""")
