//! The state machine: installed × candidate × spec edit × upstream move × policy × restart.

mod world;

use plugate_api::ConditionType::{Ready, Reconciling, Stalled, UpdateAvailable};
use plugate_api::Reason::{self, *};
use plugate_api::{ConditionStatus, Status};
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use self::world::Files::{self, *};
use self::world::Rule::*;
use self::world::Step::{self, *};
use self::world::{PACKAGE, World, commit};
use crate::serving::{self, GRACE};

/// A story, with the first commit's files; then the reason, and the commits installed and on offer.
type Row = (&'static str, Files, &'static [Step], Reason, Option<usize>, Option<usize>);

#[rustfmt::skip]
const TABLE: &[Row] = &[
    ("nothing is accepted", Hook, &[], InventoryNotAccepted, None, Some(0)),
    ("the candidate is accepted", Hook, &[AcceptCandidate], Installed, Some(0), None),
    ("the branch moves during the review", Hook, &[Push(OtherHook), AcceptCandidate], Installed, Some(0), None),
    ("a poll moves the candidate during the review", Hook, &[Push(OtherHook), Poll, AcceptFiles(Hook)], Installed, Some(0), Some(1)),
    ("a stalled install sees the mend", Broken, &[Push(Hook), Poll], InventoryNotAccepted, None, Some(1)),
    ("a newer commit is only on offer", Prose, &[AcceptCandidate, Push(ProseWithReadme), Poll], Installed, Some(0), Some(1)),
    ("a commit that leaves the plugin alone is no update", Hook, &[AcceptCandidate, Push(Hook), Poll], Installed, Some(0), None),
    ("the offer is accepted", Hook, &[AcceptCandidate, Push(OtherHook), Poll, Push(Prose), AcceptCandidate], Installed, Some(1), None),
    ("what no poll has seen is accepted", Hook, &[AcceptCandidate, Push(OtherHook), AcceptFiles(OtherHook)], Installed, Some(1), None),
    ("Follow takes the same inventory", Prose, &[AcceptCandidate, Follow(true), Push(ProseWithReadme), Poll], Installed, Some(1), None),
    ("Follow leaves another inventory", Prose, &[AcceptCandidate, Follow(true), Push(Hook), Poll], Installed, Some(0), Some(1)),
    ("the ref moves to the same inventory", Prose, &[AcceptCandidate, Push(ProseWithReadme), PinHead], Installed, Some(1), None),
    ("the ref moves to another inventory", Hook, &[AcceptCandidate, Push(OtherHook), PinHead], InventoryChanged, Some(0), Some(1)),
    ("a commit in the ref wins over the offer", Hook, &[PinHead, AcceptCandidate, Push(OtherHook), Poll, AcceptCandidate], InventoryChanged, None, Some(0)),
    ("the acceptance is removed", Hook, &[AcceptCandidate, Push(OtherHook), Poll, Online(false), Unaccept], InventoryNotAccepted, None, Some(0)),
    ("an opt-in changes the inventory", Hook, &[AcceptCandidate, Online(false), Extras(true)], InventoryChanged, None, Some(0)),
    ("an opt-in withdraws under suspend", Hook, &[AcceptCandidate, Suspend(true), Extras(true)], InventoryChanged, None, Some(0)),
    ("an invalid overlay withdraws nothing", Hook, &[AcceptCandidate, InvalidOverlay(true)], InvalidSpec, Some(0), None),
    ("the old stays while the new is fetched", Hook, &[AcceptCandidate, Push(Prose), Online(false), AcceptFiles(Prose), Wait(4)], FetchFailed, Some(0), None),
    ("but for five minutes only", Hook, &[AcceptCandidate, Push(Prose), Online(false), AcceptFiles(Prose), Wait(5)], FetchFailed, None, None),
    ("and goes when the new is refused", Hook, &[AcceptCandidate, AcceptFiles(Prose)], InventoryChanged, None, Some(0)),
    ("suspend installs nothing", Hook, &[Suspend(true), AcceptCandidate], Suspended, None, Some(0)),
    ("a force push breaks nothing", Hook, &[AcceptCandidate, ForcePush(Prose), Poll, BothTargets(true)], Installed, Some(0), Some(1)),
    ("a dead upstream breaks nothing", Hook, &[AcceptCandidate, Online(false), Poll], Installed, Some(0), None),
    ("a lost store is rebuilt from the lock", Hook, &[AcceptCandidate, Push(Prose), LoseStore], Installed, Some(0), None),
    ("and nothing is substituted", Prose, &[AcceptCandidate, ForcePush(ProseWithReadme), LoseStore], RevisionUnavailable, Some(0), None),
    ("a release during the review spoils nothing", FloatingServer, &[Release, PinHead, AcceptCandidate], Installed, Some(0), None),
    ("a release is only on offer", FloatingServer, &[PinRelease, AcceptCandidate, Release, Poll], Installed, Some(0), Some(0)),
    ("a new pin is another inventory", FloatingServer, &[AcceptCandidate, Release, PinRelease], InventoryChanged, Some(0), Some(0)),
    ("a revoked candidate cannot be accepted", Hook, &[Govern(RevokeHookFile), AcceptCandidate], PolicyDenied, None, Some(0)),
    ("a revocation needs no upstream", Hook, &[AcceptCandidate, Online(false), Govern(RevokeHookFile)], PolicyDenied, None, None),
    ("nor does its end", Hook, &[AcceptCandidate, Online(false), Govern(RevokeSource), Ungovern], Installed, Some(0), None),
    ("a revocation beats suspend", Hook, &[AcceptCandidate, Suspend(true), Govern(RevokeCommit(0))], PolicyDenied, None, None),
    ("and so does its end", Hook, &[AcceptCandidate, Suspend(true), Govern(RevokeCommit(0)), Ungovern], Installed, Some(0), None),
    ("a revocation beats an invalid spec", Hook, &[AcceptCandidate, PinHead, Follow(true), Govern(RevokeHookFile)], PolicyDenied, None, None),
    ("a revocation ends the grace", Hook, &[AcceptCandidate, Push(Prose), Online(false), AcceptFiles(Prose), Govern(RevokeHookFile)], PolicyDenied, None, None),
    ("what was revoked returns though the ref moved", Hook, &[AcceptCandidate, Push(OtherHook), PinHead, Govern(RevokeCommit(0)), Ungovern], InventoryChanged, Some(0), Some(1)),
    ("but not once it is unaccepted", Hook, &[AcceptCandidate, Govern(RevokeCommit(0)), Unaccept, Ungovern], InventoryNotAccepted, None, Some(0)),
    ("another's revocation changes nothing", OtherHook, &[AcceptCandidate, Online(false), Govern(RevokeHookFile)], Installed, Some(0), None),
    ("the mend of a revoked plugin is accepted", Hook, &[AcceptCandidate, Govern(RevokeHookFile), Push(OtherHook), Poll, AcceptCandidate], Installed, Some(1), None),
    ("Follow does not take a revoked commit", Prose, &[AcceptCandidate, Follow(true), Govern(RevokeCommit(1)), Push(ProseWithReadme), Poll], Installed, Some(0), Some(1)),
    ("Follow leaves a revoked commit behind", Prose, &[AcceptCandidate, Follow(true), Govern(RevokeCommit(0)), Push(ProseWithReadme), Poll], Installed, Some(1), None),
    ("what cannot be checked is not served", OtherHook, &[AcceptCandidate, Govern(RevokeHookFile), Online(false), LoseStore], RevisionUnavailable, None, None),
    ("until it is fetched again", OtherHook, &[AcceptCandidate, Govern(RevokeHookFile), Online(false), LoseStore, Online(true)], Installed, Some(0), None),
    ("pinning what is withheld makes no candidate", Prose, &[AcceptCandidate, Govern(RevokeCommit(0)), PinHead], PolicyDenied, None, None),
    ("a check that failed is owed though the spec stalls", Prose, &[AcceptCandidate, Online(false), Govern(LimitSources), InvalidOverlay(true)], InvalidSpec, None, None),
    ("a limit on sources finds a stray commit", Hook, &[AcceptCandidate, ForcePush(Prose), Govern(LimitSources)], PolicyDenied, None, None),
    ("a commit that was found is not looked for again", Hook, &[Govern(LimitSources), AcceptCandidate, ForcePush(Hook), Poll], Installed, Some(0), None),
];

#[test]
fn each_story_ends_as_the_rules_say() {
    for &(story, first, steps, reason, installed, candidate) in TABLE {
        let mut world = World::new(first);
        steps.iter().for_each(|step| take_checked(&mut world, *step));
        let offered = world.status.candidate.as_ref().map(|candidate| candidate.snapshot.revision.clone());
        let got = (world.reason(), world.installed().map(|it| it.revision.clone()), offered);
        assert_eq!(got, (reason, installed.map(commit), candidate.map(commit)), "{story}");
    }
}

#[test]
fn a_lost_store_is_rebuilt_with_the_locked_package() {
    let mut world = World::new(FloatingServer);
    [AcceptCandidate, Release, LoseStore].into_iter().for_each(|step| take_checked(&mut world, step));
    assert_eq!((world.reason(), world.installed().unwrap().pins[PACKAGE].as_str()), (Installed, "1.0.0"));
}

#[test]
fn a_refusal_holds_the_lines_to_commit_and_what_changed() {
    let mut world = World::new(Hook);
    [AcceptCandidate, Push(FloatingServer), PinHead].into_iter().for_each(|step| world.take(step));
    let candidate = world.status.candidate.as_ref().unwrap();
    let digest = candidate.inventory.as_ref().unwrap().digest;
    let lines = format!("\n  ref: {}\n  acceptInventory: {digest}\n  pins:\n    \"{PACKAGE}\": 1.0.0", commit(1));
    assert!(world.status.condition(Ready).unwrap().message.ends_with(&lines), "{:?}", world.status.conditions);
    let changes = serde_json::json!({
        "items": {"added": ["mcp notes"], "removed": ["hook Stop"], "changed": ["files all"]},
        "files": {"added": [".mcp.json"], "removed": ["hooks/hooks.json"]},
    });
    assert_eq!(serde_json::json!(candidate.changes), changes);
}

#[test]
fn the_server_obeys_an_edit_before_the_status_does() {
    let mut world = World::new(Hook);
    world.take(AcceptCandidate);
    let (spec, now) = (world.spec.clone(), world.now);
    let mut is_served = |edit: &dyn Fn(&mut plugate_api::Spec), at| {
        world.spec = spec.clone();
        edit(&mut world.spec);
        serving::served(&world.intent(), world.generation + 1, &world.status, now, at).is_some()
    };
    let another = |spec: &mut plugate_api::Spec| spec.accept_inventory = Some(plugate_core::Digest::of("B").into());
    assert!(is_served(&|spec| spec.reference = Some("v2".into()), now));
    assert!(is_served(&another, now));
    assert!(!is_served(&another, now + GRACE));
    assert!(!is_served(&|spec| spec.accept_inventory = None, now));
    assert!(!is_served(&|spec| spec.harness_extras = true, now));
}

fn step() -> impl Strategy<Value = Step> {
    let files = || prop::sample::select(vec![Prose, ProseWithReadme, Hook, OtherHook, FloatingServer, Broken]);
    let rarely = || prop::bool::weighted(0.35);
    prop_oneof![
        4 => files().prop_map(Push),
        1 => files().prop_map(ForcePush),
        2 => files().prop_map(AcceptFiles),
        4 => Just(Poll),
        5 => Just(AcceptCandidate),
        7 => prop::sample::select(vec![Release, LoseStore, Wait(3), Unaccept, BareRef, PinHead, PinRelease]),
        3 => prop::sample::select(vec![RevokeSource, RevokeCommit(0), RevokeCommit(1), RevokeHookFile, LimitSources]).prop_map(Govern),
        2 => Just(Ungovern),
        2 => rarely().prop_map(|down| Online(!down)),
        5 => (0..5usize, rarely()).prop_map(|(which, on)| [Follow, Suspend, Extras, BothTargets, InvalidOverlay][which](on)),
    ]
}

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..Config::default() })]

    #[test]
    fn no_history_breaks_a_rule(steps in prop::collection::vec(step(), 1..24)) {
        let mut world = World::new(Prose);
        steps.into_iter().for_each(|step| take_checked(&mut world, step));
    }
}

/// Takes the step, and holds the outcome against every rule that does not depend on the story.
fn take_checked(world: &mut World, step: Step) {
    let (before, spec_before) = (world.status.clone(), world.spec.clone());
    world.take(step);
    let (status, spec, intent) = (world.status.clone(), world.spec.clone(), world.intent());
    let was_ready = before.condition(Ready).unwrap().reason == Installed;
    check_conditions(&status, world.generation);
    check_policy(world);

    if let Some(installed) = &status.installed {
        let now_reads_as = world.stored(installed.snapshot.content).and_then(|it| Some(it.inventory()?.digest));
        match &installed.served_until {
            None => assert!(
                intent.accepted == Some(installed.inventory.digest)
                    && now_reads_as.is_none_or(|it| Some(it) == intent.accepted)
            ),
            Some(until) => assert!(world.reason().retries() && world.now < until.0 && until.0 <= world.now + GRACE),
        }
    }
    if world.reason() == Installed {
        let installed = status.installed.as_ref().expect("Ready serves something");
        assert!(
            spec.reference.as_ref().is_some_and(|it| it == "main" || *it == installed.snapshot.revision),
            "a commit wins"
        );
        assert!(
            installed.snapshot.pins.iter().all(|(key, pin)| spec.pins.get(key).is_none_or(|it| it == pin)),
            "a pin wins"
        );
        assert_eq!(
            installed.artifacts.iter().map(|it| it.target).collect::<Vec<_>>(),
            Vec::from_iter(intent.targets.clone())
        );
    }
    if let Some(old) = before.kept().filter(|old| old.served_until.is_none()) {
        let law_is_same = (&spec.accept_inventory, spec.harness_extras)
            == (&spec_before.accept_inventory, spec_before.harness_extras);
        let was_checked = old.recipe == intent.recipe || was_ready && spec.overlay == spec_before.overlay;
        assert!(status.kept().is_some() || !law_is_same || !was_checked, "what is accepted stays served");
        if was_ready && spec == spec_before && spec.updates.is_none() {
            assert_eq!(status.kept().map(|it| &it.snapshot), Some(&old.snapshot), "nothing updates by itself");
        }
    }
    if world.rule == Some(RevokeSource) {
        assert!(!world.used_network(), "a revoked source is asked nothing: {:?}", world.needs);
    }
    if spec.suspend {
        assert!(world.needs.iter().all(|need| matches!(need, super::Need::Recall(_))), "{:?}", world.needs);
        assert!(world.installed().is_none_or(|it| Some(it.content) == before.kept().map(|old| old.snapshot.content)));
    }
    if step == AcceptCandidate
        && matches!(before.condition(Ready).unwrap().reason, InventoryNotAccepted | InventoryChanged)
        && !spec.suspend
    {
        let shown = &before.candidate.as_ref().expect("a refusal shows what it refuses").snapshot;
        if world.stored(shown.content).is_some() {
            assert_eq!(
                (world.reason(), world.installed()),
                (Installed, Some(shown)),
                "what was shown is what is installed"
            );
        }
    }
    if !status.is_retrying() {
        world.reconcile(false);
        assert_eq!(world.status, status, "a restart writes nothing");
        assert!(!world.used_network(), "a restart fetches nothing: {:?}", world.needs);
    }
}

/// It asks the world, and not the rules, what is revoked.
fn check_policy(world: &World) {
    let status = &world.status;
    if let Some(withheld) = &status.withheld {
        let is_unchecked = withheld.recipe != world.intent().recipe;
        assert!(world.rule.is_some() || is_unchecked, "only a policy or an unchecked edit withholds");
        assert!(status.installed.is_none() && world.reason() != Installed);
    }
    let Some((rule, served)) = world.rule.zip(world.installed()) else { return };
    let is_lawful = match rule {
        RevokeSource => false,
        RevokeCommit(index) => served.revision != commit(index),
        RevokeHookFile => world.stored(served.content).is_some_and(|reading| {
            reading.inventory().is_some_and(|it| it.listing.0.values().all(|(_, file)| *file != world.hook_file()))
        }),
        LimitSources => status.commits.iter().any(|it| it.reachable && served.revision.ends_with(&it.commit.id)),
    };
    assert!(is_lawful, "{} is served under {rule:?}", served.revision);
}

/// What kstatus needs to call the object Current, InProgress or Failed at the right times.
fn check_conditions(status: &Status, generation: i64) {
    let ready = status.condition(Ready).unwrap();
    let (is_ready, retries) = (ready.status == ConditionStatus::True, ready.reason.retries());
    assert_eq!(status.condition(Reconciling).is_some(), retries);
    assert_eq!(status.condition(Stalled).is_some(), !is_ready && !retries);
    assert!(status.observed_generation == generation || retries);
    assert!(status.conditions.iter().all(|condition| condition.observed_generation == generation));
    if is_ready && status.candidate.is_some() {
        assert!(status.condition(UpdateAvailable).is_some());
    }
}
