//! Trees and habits that a tidy example does not have.

use serde_json::{Value, json};

use crate::browser::{Browser, ENTER};
use crate::support::{apportion, equal, eventually, queue, sub_cluster};
use crate::{chart, check_looks, open};

const PLAN: [&str; 3] = ["plan", "-f", "-"];

fn page(arguments: &[&str], input: &str) -> String {
    let outcome = apportion(&[&PLAN, arguments, &["-o", "html"]].concat(), input);
    assert!(outcome.code < 2, "{}", outcome.stderr);
    outcome.stdout
}

fn cpus(count: u32, fields: &str) -> String {
    queue("root", "") + &sub_cluster("main", &format!("root: root, capacity: {{cpu: {count}}}, {fields}"))
}

fn thousand_users() -> String {
    let names = Vec::from_iter((1..=1000).map(|user| format!("user-{user}")));
    cpus(1001, "") + &queue("users", &format!("parent: root, autoCreate: {{names: {names:?}}}"))
}

impl Browser {
    fn go_to(&self, hash: &str) {
        self.evaluate(&format!("location.hash = {hash:?}"));
    }

    fn height(&self, path: &str) -> f64 {
        self.evaluate(&format!("document.querySelector({:?}).offsetHeight", chart(path))).as_f64().unwrap()
    }

    pub fn focus(&self) -> Value {
        self.evaluate("document.activeElement.textContent")
    }
}

#[test]
fn a_search_puts_the_exact_match_first_and_says_where_the_others_are() {
    let other = queue("lab", "") + &queue("lab.user-1x", "parent: lab") + &queue("lab.user", "parent: lab");
    let input = thousand_users()
        + &queue("users.user-101", "parent: users, capacity: 5w")
        + &other
        + &queue("stray", "parent: gone");
    let browser = open(&PLAN, &input);
    browser.go_to("queue=root");
    for (typed, found) in [("root.users.user-1", "user-1"), ("USER-10", "user-10"), ("lab.user", "user")] {
        browser.press(&format!("/{typed}{ENTER}"));
        browser.await_texts("#trail b", &[found]);
    }
    browser.press("/user-999");
    browser.await_texts("#matches li", &["root.users.user-999 is in the tree root."]);
    browser.press(&format!("{ENTER}/stray"));
    browser.await_words("#matches li", "stray is in no tree. ");

    // On a phone the results are above the errors.
    browser.emulate(375, "light");
    let top = |id: &str| browser.evaluate(&format!("{id}.getBoundingClientRect().top")).as_f64().unwrap();
    assert!(top("matches") < top("findings") && top("matches") < 400.0);

    browser.open(&page(&["--depth", "1"], &input));
    browser.press(&format!("/user-77{ENTER}"));
    browser.await_texts(
        "#notice, #trail b",
        &["The queue root.users.user-77 is below root.users, where --depth ends this page.", "users"],
    );
    browser.open(&page(&["users"], &input));
    browser.press("/lab.user");
    browser
        .await_texts("#matches p", &["0 queues found. This page has only root.users and what is below it."]);
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
fn a_diff_shows_what_is_gone_and_opens_on_the_largest_loss() {
    let gpus = "partitions: {gpu: {capacity: {nvidia.com/gpu: 8}}}";
    let small = queue("small", "parent: root, capacity: 1w, partitions: {gpu: {capacity: 100%}}");
    let big = |fields: &str| queue("big", fields) + &queue("big.child", "parent: big");
    let kept = big("parent: root, capacity: 3w");
    let base = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&base, cpus(400, gpus) + &small + &kept).unwrap();
    let browser = Browser::lease();
    let compare = |new: String| {
        browser.open(
            &apportion(&["diff", "--base", base.path().to_str().unwrap(), "-f", "-", "-o", "html"], &new)
                .stdout,
        )
    };

    for (big, losers) in [
        (String::new(), ["big removed", "child removed"]),
        (big("parent: gone"), ["!big detached", "!child detached"]),
        (big("parent: root, capacity: 0%"), ["big edited", "child"]),
    ] {
        compare(cpus(400, gpus) + &small + &big);
        assert_eq!(browser.texts("#chart .loss b"), losers);
        assert_eq!(
            browser.texts("#loss"),
            ["The largest loss: root.big, −300 (−100%) cpu in partition default."]
        );
        assert!(browser.height("root.big") > 0.4 * browser.height("root"));
        browser.press(&format!("/child{ENTER}"));
        browser.await_texts("#trail b, #figures dd.loss", &["child", "−300 (−100%)"]);
    }
    compare(cpus(400, gpus) + &small);
    check_looks(&browser, "removed");

    compare(cpus(400, "") + &small + &kept);
    assert_eq!(browser.evaluate("[partition.value, resource.value]"), json!(["gpu", "nvidia.com/gpu"]));
    assert_eq!(browser.texts("#chart .loss .line > span"), ["0", "0"]);
    for (new, losers) in [(queue("root", "") + &small + &kept, 4), (queue("other", ""), 4)] {
        compare(new);
        assert_eq!(
            browser.texts("#loss"),
            ["The largest loss: root, −400 (−100%) cpu in partition default."]
        );
        assert_eq!(browser.texts("#chart .loss").len(), losers);
    }
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
fn the_picture_has_borrowers_without_a_guarantee_and_says_what_it_lacks() {
    let teams = queue("paid", "parent: root, partitions: {gpu: {maxCapacity: 0%}}")
        + &queue("spare", "parent: root, capacity: 0w");
    let load = "load: [{queue: root.spare, used: {cpu: 150}}], partitions: {gpu: {capacity: {cpu: 8}}}";
    let browser = open(&PLAN, &(cpus(400, load) + &teams));
    assert_eq!(browser.texts("#chart .borrowing"), ["spare 0 150 used · borrows 150 · max 400"]);
    assert!(browser.height("root.spare") > 0.25 * browser.height("root"));
    check_looks(&browser, "borrower");
    let colour = |selector: &str| {
        browser.evaluate(&format!("getComputedStyle(document.querySelector({selector:?})).backgroundColor"))
    };
    assert_eq!(colour("#legend .guaranteed"), colour(&chart("root.paid")));
    assert_eq!(colour("#legend .borrowed"), colour("#chart .borrowing .borrowed"));
    assert_eq!(browser.evaluate("document.title"), "root · cpu in default · Queues · apportion");
    browser.click("#partition [value=gpu]");
    browser.await_texts("#children .tag", &["kept out"]);
    assert_eq!(browser.evaluate("document.title"), "root · cpu in gpu · Queues · apportion");

    let partial = cpus(400, "") + &teams + &sub_cluster("east", "root: root, kubernetes: {}");
    browser.open(&page(&[], &partial));
    browser
        .await_words("#summary", "the capacity of SubCluster \"east\" is observed, so files cannot tell it");
    let markdown = apportion(&["plan", "-f", "-", "-o", "markdown"], &partial).ok();
    assert!(markdown.contains("The figures are incomplete"), "{markdown}");

    let shares = |name, cpu, memory| {
        queue(
            name,
            &format!(
                "parent: root, resources: {{cpu: {{capacity: {cpu}%}}, memory: {{capacity: {memory}%}}}}"
            ),
        )
    };
    browser.open(&page(&[], &(queue("root", "") + &shares("a", 70, 30) + &shares("b", 30, 70))));
    assert!((browser.height("root.a") + browser.height("root.b") - browser.height("root")).abs() <= 1.0);
}

#[test]
fn links_lead_to_the_queue_and_its_error_or_say_why_not() {
    let greedy = |name: &str| queue(name, "parent: team, partitions: {gpu: {capacity: 60%}}");
    let team = queue("team", "parent: root, partitions: {gpu: {capacity: 100%}}")
        + &greedy("team.a")
        + &greedy("team.b");
    let fair = queue("fair", "parent: root, schedulingPolicy: Fair");
    let many = String::from_iter(
        (0..520).map(|it| queue(&format!("fair.q{it:03}"), "parent: fair, schedulingPolicy: DRF")),
    );
    let tree = cpus(1040, "partitions: {gpu: {capacity: {cpu: 8}}}") + &team;
    let browser = open(&PLAN, &tree);
    browser.click("#findings [data-name=team] a");
    browser.await_words("#faults", "Its children ask for 120%");
    assert_eq!(browser.evaluate("partition.value"), "gpu");

    browser.open(&page(&[], &(tree + &fair + &many)));
    browser.click("#partition [value=gpu]");
    browser.click("#findings [data-name=fair] a");
    browser.await_texts("#trail b", &["fair"]);
    assert_eq!(browser.evaluate("partition.value"), "gpu");
    browser.go_to("queue=root.fair.q519");
    browser.await_texts("#trail .error", &["error: PolicyNotAllowed"]);
    browser.await_words("#faults", "\"fair.q519\" asks for DRF");
    browser.go_to("queue=team.gone&partition=tpu");
    browser.await_texts(
        "#notice p, #trail b",
        &["There is no queue team.gone.", "There is no partition tpu here.", "team"],
    );
    assert_eq!(browser.complaints(), json!([]));
}

#[test]
fn clicks_and_going_back_do_what_a_browser_usually_does() {
    let browser = open(&PLAN, &thousand_users());
    browser.double_click(&chart("root.users"));
    browser.await_texts("#trail b", &["users"]);
    browser.back();
    browser.await_texts("#trail b", &["root"]);
    browser.press("/users");
    browser.control_click("#matches a");
    eventually("there is a second tab", || equal(browser.tabs(), 2));
    assert_eq!(browser.texts("#trail b"), ["root"]);

    browser.click("#matches a");
    browser.await_texts("#trail b", &["users"]);
    for first_new in [50, 200, 650] {
        browser.evaluate("document.querySelector('#children .more').focus()");
        browser.press(ENTER);
        assert_eq!(browser.focus(), browser.texts("#children a")[first_new]);
    }
    let row = "#children tbody tr:nth-child(700) a";
    let name = browser.texts(row).remove(0);
    browser.evaluate(&format!("document.querySelector({row:?}).scrollIntoView({{block: 'center'}})"));
    let scrolled = browser.evaluate("scrollY");
    browser.click(row);
    browser.await_texts("#trail b", &[&name]);
    browser.back();
    browser.await_texts("#trail b", &["users"]);
    assert_eq!((browser.focus(), browser.evaluate("scrollY")), (json!(name), scrolled));
}

#[test]
fn right_to_left_names_keep_their_order_in_a_path() {
    let load = "load: [{queue: root.שלום.مرحبا, used: {cpu: 1}, pending: {cpu: 500}}]";
    let input = queue("root", "autoCreate: {onDemand: true}")
        + &sub_cluster("main", &format!("root: root, capacity: {{cpu: 4}}, {load}"));
    let browser = open(&PLAN, &input);
    browser.go_to("queue=root.שלום.مرحبا");
    browser.press("/root.");
    for place in ["#trail", "#matches tr:nth-child(2) a", "#activity a"] {
        let lefts = format!(
            "[...document.querySelectorAll('{place} bdi')].map(it => it.getBoundingClientRect().left)"
        );
        eventually(&format!("{place} has the parent on the left"), || {
            let lefts: Vec<f64> = serde_json::from_value(browser.evaluate(&lefts)).unwrap();
            equal(lefts.len() == 2 && lefts[0] < lefts[1], true).map_err(|_| format!("{lefts:?}"))
        });
    }
    assert!(browser.evaluate("document.title").as_str().unwrap().starts_with("root.\u{2068}שלום\u{2069}."));
}
