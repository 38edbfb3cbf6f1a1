use super::*;

fn document<'a>(name: &'a str, description: &'a str, body: &'a str) -> Document<'a> {
    Document { name, title: "", description, body }
}

fn chores() -> Vec<Document<'static>> {
    vec![
        document(
            "baking",
            "Bakes bread and cakes. Good when time is short.",
            "Knead the dough. Heat the oven.",
        ),
        document("pruning", "Prunes roses and hedges.", "Check the weather, then sharpen the shears."),
        document("go-board", "Teaches the game of Go.", "Place a stone."),
        document("otchet", "Составляет отчёты о расходах.", "Собери чеки."),
        document("beifen", "备份数据库。", "先停止写入。"),
    ]
}

fn reasons_of_best(text: &str, documents: &[Document]) -> Vec<String> {
    Ranker::new(&[text], documents).reasons(0, rank(text, documents)[0].index)
}

fn order(text: &str, documents: &[Document]) -> Vec<usize> {
    rank(text, documents).iter().map(|fit| fit.index).collect()
}

#[test]
fn other_forms_of_a_word_fit_in_each_language() {
    assert_eq!(order("I pruned a rose", &chores()), [1]);
    assert_eq!(order("нужен ОТЧЕТ по расходам", &chores()), [3]);
    assert_eq!(order("帮我把数据库存下来", &chores()), [4]);
}

#[test]
fn reasons_quote_the_words_as_typed() {
    let reasons = |text| reasons_of_best(text, &chores());
    assert_eq!(
        reasons("Bake a cake, bread too, in ovens"),
        ["name: Bake", "description: cake, bread", "body: ovens"]
    );
    assert_eq!(reasons("我的数据库"), ["description: 数据库"]);
}

#[test]
fn small_talk_fits_nothing() {
    for text in
        ["", "thanks, that's all", "what's the weather", "good, go on", "what time is it", "спасибо", "谢谢"]
    {
        assert_eq!(rank(text, &chores()), [], "{text}");
    }
}

#[test]
fn an_everyday_word_fits_as_a_name() {
    assert_eq!(order("a lesson in Go", &chores()), [2]);
    assert_eq!(order("урок go", &chores()), [2]);
    assert_eq!(order("help", &[document("help", "", ""), document("tips", "Helps.", "")]), [0]);
}

#[test]
fn a_whole_name_beats_a_name_that_holds_it() {
    let documents =
        [document("spray-paint", "Paints with paint.", ""), document("paint", "Colours walls.", "")];
    assert_eq!(order("Paint", &documents), [1, 0]);
}

#[test]
fn a_body_needs_more_than_a_stray_word() {
    assert_eq!(rank("dough", &chores()), []);
    assert_eq!(rank("dough, oven, tractor, violin and glacier", &chores()), []);
    assert_eq!(order("knead dough", &chores()), [0]);
}

#[test]
fn a_title_counts_as_the_name() {
    let titled = Document { title: "Window cleaning", ..document("wc", "", "") };
    assert_eq!(reasons_of_best("windows", &[titled]), ["name: windows"]);
}

#[test]
fn words_in_the_typed_order_win() {
    let documents = [document("a", "Plant water.", ""), document("b", "Water plant.", "")];
    assert_eq!(order("water the plants", &documents), [1, 0]);
}

#[test]
fn a_score_grows_with_the_fit_however_few_the_documents() {
    for count in 1..=chores().len() {
        let score = |text| rank(text, &chores()[..count])[0].score;
        let (weak, strong) = (score("cake"), score("bake bread and cakes"));
        assert!(0.1 < weak && weak < 0.5 && 0.5 < strong && strong < 1.0, "{weak} {strong}");
    }
    assert_eq!(rank("cake", &[]), []);
}

#[test]
fn ties_keep_their_order_on_any_number_of_threads() {
    for count in [2, 500] {
        let documents: Vec<_> = (0..count).map(|_| document("twin", "Folds laundry.", "")).collect();
        assert_eq!(order("laundry", &documents), Vec::from_iter(0..count));
    }
}

#[test]
fn odd_text_gives_sound_scores() {
    let pieces = [
        "", " ", "a", "ies", "Ё", "ь", "\u{301}", "İ", "ß", "ﷺ", "数", "𠀀", "ー", "🙂", "\0", "’", "７", "ﾞ",
    ];
    for first in pieces {
        for second in pieces {
            for third in pieces {
                let text = [first, second, third].concat();
                let fits = rank(&text, &[document(&text, &text, &text), document("", "", "")]);
                assert!(fits.iter().all(|fit| fit.score > 0.0 && fit.score < 1.0), "{text:?}");
            }
        }
    }
    assert_eq!(order("echo", &[document("echo", "", &"echo ".repeat(70_000))]), [0]);
}

#[test]
fn what_a_skill_is_not_for_counts_against_it() {
    let planning = document("planning", "Plans a review. Not for incidents.", "In an incident, stop.");
    let documents = [planning, document("triage", "Leads a long and calm review of any failure.", "")];
    assert_eq!(order("review", &documents), [0, 1]);
    assert_eq!(order("review the incident", &documents), [1]);
    assert_eq!(rank("incident", &documents), []);
    assert_eq!(
        reasons_of_best("planning for incidents", &documents),
        ["name: planning", "not for: incidents"]
    );
}

#[test]
fn a_text_scores_the_same_alone_and_among_others() {
    let texts =
        ["bake bread and cakes", "cakes and bread", "knead the dough", "", "prune roses, heat the oven"];
    let together = Ranker::new(&texts, &chores());
    for (at, text) in texts.iter().enumerate() {
        assert_eq!(together.scores(at), Ranker::new(&[text], &chores()).scores(0), "{text}");
    }
}
