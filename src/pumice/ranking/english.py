"""What analysis knows about English besides the stemmer."""

_STOP_WORDS = """
    a an the this that these those some any each such
    i me my mine myself we us our ours you your yours he him his she her hers it its they them
    their theirs
    am is are was were be been being do does did doing have has had having
    can cannot could shall should will would may might must
    what which who whom whose when where why how
    and or but nor if then than so as because while
    of to in on at by for from with about into onto
    there here also just very too not no
"""
# Forms that no suffix rule leads back to their word. Those that are also a word of their own
# ("left", "saw", "bound") are not listed.
_IRREGULAR = """
    become:became begin:began,begun break:broke,broken bring:brought build:built buy:bought
    catch:caught child:children choose:chose,chosen come:came draw:drew,drawn drive:drove,driven
    eat:ate,eaten fall:fell,fallen feel:felt find:found fly:flew,flown forget:forgot,forgotten
    freeze:froze,frozen get:got,gotten give:gave,given grow:grew,grown hang:hung hear:heard
    hide:hid,hidden hold:held index:indices keep:kept know:knew,known lose:lost make:made man:men
    mean:meant meet:met mouse:mice overwrite:overwrote,overwritten pay:paid rebuild:rebuilt
    rewrite:rewrote,rewritten ride:rode,ridden run:ran say:said see:seen sell:sold send:sent
    show:shown sing:sang,sung sleep:slept speak:spoke,spoken spend:spent steal:stole,stolen
    swim:swam take:took,taken teach:taught tell:told think:thought throw:threw,thrown
    understand:understood wake:woke,woken wear:wore,worn win:won woman:women write:wrote,written
"""

STOP_WORDS = frozenset(_STOP_WORDS.split())
# In capitals these are names. Other stop words in capitals are emphasis, or SQL.
ACRONYMS = frozenset({"CAN", "IT", "US", "WHO"})
IRREGULAR_FORMS = {
    form: word
    for word, _, forms in (entry.partition(":") for entry in _IRREGULAR.split())
    for form in forms.split(",")
}

# What people say to keep an agent going. These words are searched like any other, but they do
# not make a prompt about anything.
FILLER = """
    ok okay yes yeah yep yup sure fine good great perfect nice cool awesome excellent right
    correct wrong nope thanks thank please sorry hello hi hey hmm oh lgtm continue proceed go
    ahead keep going carry next step stop wait hold try retry again done finish work works sounds
    looks look seems makes sense make let see get got know think want need way thing one first
    second last option rest else instead approve approved agree agreed undo revert redo never mind
    ship now later much well really actually still go back start left anything everything
"""
