//! Words that say little or nothing about a task. All are written folded.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::words::{is_hiragana, stem};

/// Grammar and courtesy, with the pieces that contractions split into.
const STOP: &str = "
    a about after again all also am an and any are aren as at be because been before being both but by can
    cannot could couldn d did didn do does doesn doing don each either else for from had has hasn have haven
    having he her here hers him his how i if in into is isn it its itself just let ll m may me might mine
    more most much must my myself no nor not of on once only or other our ours re s shall she should shouldn
    so some such t than that the their them then there these they this those though to too until us ve very
    was wasn we were weren what when where whether which while who whom whose why will with won would
    wouldn yet you your yours
    bye goodbye hello hey hi ok okay please sorry thank thanks thx yeah yep yes

    а без бы был была были было быть в вам вас ваш во вот все всего вы где да для до его ее ей если есть еще
    же за зачем здесь и из или им их к как какая какие какой ко когда кто ли либо мне мной мое можно мои мой
    моя мы на над надо нам нас наш не него нее нет ни них но ну о об он она они оно от очень по под почему
    при про с свой себя со так также там те тебе тебя то того тоже только тот тут ты у уже чем через что
    чтобы эта эти этим это этого этой этом этот эту я
    здравствуйте ок пожалуйста пока привет спасибо

    一下 一个 为什 什么 可以 如何 怎么 么样 谢谢
";

/// Chinese pronouns and particles: a pair that holds one straddles two words or means nothing.
const STOP_CHARACTERS: &str = "了你吗吧呢啊您我的这那";

/// The vocabulary of small talk. It counts towards a score, but is no reason for a document to fit.
const EVERYDAY: &str = "
    ahead almost already always another anything anyway away awesome back bad best better big break come continue
    cool day done down enough even evening ever everything excellent fine first get give go good got great
    guess happy help hour idea job keep kind know last late later like little long look lot love made make
    many maybe mean mind minute mistake moment morning need never new next nice night nothing now off often old
    one out over people perfect pretty problem put quite ready really right said same say second see seem
    someone something soon sound start still stop sure take talk tell thing think thought time today
    tomorrow tonight try two understand up use wait want way week weekend well work wrong year yesterday

    большое вечер время вчера давай дальше дела делать день добрый думать завтра знать ладно новый ночь
    нужно отлично помоги понятно продолжай работает сделай сегодня сейчас утро хорошо хочу

    不错 今天 再见 帮忙 明天 昨天 早上 时间 晚上 没有 现在 知道 继续 问题 需要
";

/// Whether a folded word is ignored altogether.
pub fn is_stop(folded: &str) -> bool {
    static WORDS: LazyLock<HashSet<&str>> = LazyLock::new(|| STOP.split_whitespace().collect());
    // Japanese writes its grammar in hiragana.
    let grammar = || folded.chars().all(is_hiragana) || folded.contains(|c| STOP_CHARACTERS.contains(c));
    WORDS.contains(folded) || (!folded.is_ascii() && grammar())
}

/// Whether a stem belongs to small talk.
pub fn is_everyday(word_stem: &str) -> bool {
    static STEMS: LazyLock<HashSet<String>> =
        LazyLock::new(|| EVERYDAY.split_whitespace().map(stem).collect());
    STEMS.contains(word_stem)
}

#[cfg(test)]
mod tests {
    use super::super::words::fold;
    use super::*;

    #[test]
    fn the_lists_are_folded() {
        for word in STOP.split_whitespace().chain(EVERYDAY.split_whitespace()) {
            assert_eq!(fold(word), word);
        }
    }
}
