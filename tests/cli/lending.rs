//! `lendingLimit` in what a reviewer reads.

use crate::support::{apportion, queue, sub_cluster};

fn tree(fields: &str) -> String {
    queue("root", "")
        + &queue("a", &format!("parent: root, capacity: 40%, {fields}"))
        + &queue("b", "parent: root")
        + &sub_cluster("main", "root: root, capacity: {cpu: 100}")
}

#[test]
fn plan_explain_and_diff_show_what_is_kept_back() {
    let base = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&base, tree("")).unwrap();
    let diff = ["diff", "--base", base.path().to_str().unwrap()];
    for (command, words) in [
        (&["plan"][..], "keeps back 30 cpu"),
        (&["explain", "a"], "It keeps back 30,"),
        (&["explain", "b"], "cuts its max from 100 to 70"),
        (&diff, "lendingLimit: unset → 25%"),
        (&diff, "100 → 70"),
    ] {
        let text = apportion(&[command, &["-f", "-"]].concat(), &tree("lendingLimit: 25%")).ok();
        assert!(Vec::from_iter(text.split_whitespace()).join(" ").contains(words), "{text}");
    }
}
