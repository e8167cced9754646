//! Starting the actors, and giving each what it uses: a `Recipient` for each message that it sends,
//! and a receiver for each snapshot that it reads. This file alone knows all of them.

use std::rc::Rc;
use std::sync::Arc;

use actix::{Actor, Addr, AsyncContext, Context, Recipient};
use tokio::sync::watch;

use super::ServeError;
use super::settings_keeper::{KeeperParts, SettingsKeeper};
use super::startup::Resources;
use super::watchdog::Watchdog;
use crate::game_client::GameClient;
use crate::http::admin::Admin;
use crate::http::console::Console;
use crate::http::public::{Downloads, Gallery, ManifestRoutes, Monitoring, Public};
use crate::http::{HttpFront, StopServing};
use crate::jobs::purge::Purger;
use crate::jobs::{DatabaseRequests, Services, StorageRequests, StoreRequests};
use crate::link::{Census, LinkParts, MasterLink, TrafficLog, made_models_channel};
use crate::messages::ReloadSettings;
use crate::platform::machine::MIB;
use crate::platform::stop::StopSender;
use crate::poller::{
    Bakers, DbPoller, Disconnect, ListRows, MachineParts, Machines, PollerParts, Showcase, Sweeper,
};
use crate::scheduler::{
    Drain, Ledger, ModelsWithoutPhysics, PhysicsFailures, Scheduler, SchedulerParts, Sharing,
};
use crate::settings::{Settings, SettingsReceiver};
use crate::status::metrics::{JobMetrics, RequestMetrics};
use crate::status::usage::UsageSampler;
use crate::status::{LinkStatus, Publishers, StatusReader};
use crate::storage::{Close, Courier, CourierParts, Scrub, Storage, StoredFiles, UseLog};
use crate::worker::{Throttle, WorkerParts, WorkerPool};
use crate::zones::{Publisher, Records};

/// What the signals, the demo and the shutdown ask of the actors.
pub struct Actors {
    pub reload_settings: Recipient<ReloadSettings>,
    pub list_rows: Recipient<ListRows>,
    pub drain: Recipient<Drain>,
    pub stop_serving: Recipient<StopServing>,
    pub close_storage: Recipient<Close>,
    pub disconnect: Recipient<Disconnect>,
    pub link: MasterLink,
}

pub fn start_actors(
    resources: Resources,
    stop: &StopSender,
    watchdog: &Watchdog,
) -> Result<Actors, ServeError> {
    let capacity = resources.capacity;
    let max_stored_bytes = resources.settings.server.ugc_max_storage_mb * MIB;
    let settings_sender = watch::Sender::new(Arc::new(resources.settings));
    let settings = SettingsReceiver::of(&settings_sender);
    let publishers = Publishers::default();
    let status = StatusReader::new(&publishers, settings.clone(), capacity);
    let (made_models_sender, made_models) = made_models_channel();
    let queue_status = publishers.queue.subscribe();
    let ledger = Ledger::new(publishers.queue);
    let physics_failures = PhysicsFailures::default();

    // These three send to each other, so each needs its address before any of them starts.
    let keeper_context = Context::new();
    let poller_context = Context::new();
    let scheduler_context = Context::new();
    let folder = resources.output_folder;
    let pointers = watch::Sender::default();
    let bakers = watch::Sender::default();
    let (server_id, stored_files, use_log) =
        (folder.server_id(), folder.reader(), folder.use_log());
    let storage = Storage::start(
        folder,
        max_stored_bytes,
        pointers.subscribe(),
        poller_context.address().recipient(),
        publishers.storage,
        watchdog.lifeline("Storage"),
    );
    let courier = resources.store.clone().map(|store| {
        let parts = CourierParts {
            store,
            settings: settings.clone(),
            pointers: pointers.subscribe(),
            status: publishers.store,
            stop: stop.receiver(),
            install: storage.clone().recipient(),
            lost_in_store: Addr::<DbPoller>::recipient(poller_context.address()),
        };
        Courier::start(parts, watchdog.lifeline("Courier"))
    });
    let fetch = courier.clone().map(Addr::recipient);
    let wires = Wires {
        status,
        settings,
        stop: stop.clone(),
        server_id,
        stored_files: stored_files.with_store(pointers.subscribe(), fetch),
        use_log,
        showcase: watch::Sender::default(),
        bakers: bakers.subscribe(),
        census: Census::default(),
        traffic: TrafficLog::default(),
        job_metrics: JobMetrics::default(),
        models_without_physics: physics_failures.subscribe(),
        keeper: keeper_context.address(),
        poller: poller_context.address(),
        scheduler: scheduler_context.address(),
        storage,
        courier,
    };
    let machines = resources.store.map(|store| {
        Machines::new(MachineParts {
            store,
            pointers,
            bakers,
            status: wires.status.clone(),
            models_without_physics: wires.models_without_physics.clone(),
            new_meshes: made_models_sender.clone(),
            drop_stale: wires.storage.clone().recipient(),
            wanted_elsewhere: wires.scheduler.clone().recipient(),
        })
    });

    let throttle = Arc::new(Throttle::new(capacity.cores, publishers.throttle));
    let scrub = wires.scrub(throttle.clone(), publishers.scrubbed, watchdog);
    scrub.start().map_err(ServeError::Scrub)?;
    let workers = WorkerPool::start(
        capacity.workers,
        wires.for_workers(resources.client, throttle, publishers.stuck_nice),
        watchdog.lifelines("worker pool"),
    );
    scheduler_context.run(Scheduler::new(
        wires.for_scheduler(workers, made_models_sender),
        ledger,
        physics_failures,
        watchdog.lifeline("Scheduler"),
    ));
    keeper_context.run(SettingsKeeper::new(
        wires.for_keeper(settings_sender),
        watchdog.lifeline("SettingsKeeper"),
    ));
    DbPoller::start(
        poller_context,
        wires.for_poller(machines),
        resources.database,
        publishers.database,
        watchdog.lifeline("DbPoller"),
    );

    let zones = wires.zone_publisher();
    actix::spawn(zones.clone().recover());
    let mut front = HttpFront::new(stop.clone(), watchdog.lifeline("HttpFront"));
    if let Some(port) = resources.public {
        front
            .serve_public(port, wires.for_public_port(), capacity.cores)
            .map_err(ServeError::Http)?;
    }
    if let Some(port) = resources.console {
        front
            .serve_console(port, wires.for_console(zones))
            .map_err(ServeError::Http)?;
    }

    let link_parts = wires.for_link(made_models, publishers.link);
    let link = MasterLink::start(link_parts, watchdog.lifeline("master link"))
        .map_err(ServeError::MasterLink)?;
    let sampler = UsageSampler {
        queue: queue_status,
        publisher: publishers.usage,
        lifeline: watchdog.lifeline("usage sampler"),
    };
    sampler.start().map_err(ServeError::UsageSampler)?;

    Ok(Actors {
        reload_settings: wires.keeper.recipient(),
        list_rows: wires.poller.clone().recipient(),
        drain: wires.scheduler.recipient(),
        stop_serving: front.start().recipient(),
        close_storage: wires.storage.recipient(),
        disconnect: wires.poller.recipient(),
        link,
    })
}

/// All that more than one actor is given a part of. It is dropped once they have started.
struct Wires {
    keeper: Addr<SettingsKeeper>,
    poller: Addr<DbPoller>,
    scheduler: Addr<Scheduler>,
    storage: Addr<Storage>,
    /// `None` without an object store.
    courier: Option<Addr<Courier>>,

    settings: SettingsReceiver,
    status: StatusReader,
    stop: StopSender,
    server_id: i64,
    stored_files: StoredFiles,
    use_log: UseLog,
    showcase: watch::Sender<Showcase>,
    bakers: watch::Receiver<Bakers>,
    census: Census,
    traffic: TrafficLog,
    job_metrics: JobMetrics,
    models_without_physics: ModelsWithoutPhysics,
}

impl Wires {
    fn for_workers(
        &self,
        client: GameClient,
        throttle: Arc<Throttle>,
        stuck_nice: watch::Sender<Option<i32>>,
    ) -> WorkerParts {
        WorkerParts {
            stuck_nice,
            client,
            throttle,
            settings: self.settings.clone(),
            stop: self.stop.receiver(),
            reserve_memory: self.scheduler.clone().recipient(),
        }
    }

    fn scrub(
        &self,
        throttle: Arc<Throttle>,
        publisher: watch::Sender<u64>,
        watchdog: &Watchdog,
    ) -> Scrub {
        let settings = self.settings.clone();
        Scrub {
            stored_files: self.stored_files.clone(),
            verify: self.storage.clone().recipient(),
            throttle: Box::new(move || throttle.sleep_if_overdrawn(&settings.current().live)),
            publisher,
            lifeline: watchdog.lifeline("scrub"),
        }
    }

    fn for_scheduler(
        &self,
        workers: WorkerPool,
        new_meshes: crossbeam_channel::Sender<i64>,
    ) -> SchedulerParts {
        let services = Services {
            database: DatabaseRequests::to(&self.poller),
            storage: StorageRequests::to(&self.storage),
            store: self.courier.as_ref().map(|courier| StoreRequests {
                check: courier.clone().recipient(),
                upload: courier.clone().recipient(),
                catch_up: self.poller.clone().recipient(),
                publish: self.poller.clone().recipient(),
            }),
            stored_files: self.stored_files.clone(),
            workers: workers.clone(),
            reserve_memory: self.scheduler.clone().recipient(),
            free_worker: self.scheduler.clone().recipient(),
            settings: self.settings.clone(),
            metrics: self.job_metrics.clone(),
            new_meshes,
        };
        let purger = Purger {
            pause: self.scheduler.clone().recipient(),
            resume: self.scheduler.clone().recipient(),
            list_busy_items: self.scheduler.clone().recipient(),
            report: self.scheduler.clone().recipient(),
            list_folders: self.storage.clone().recipient(),
            remove: self.storage.clone().recipient(),
            list_ids: self.poller.clone().recipient(),
            read_states: self.poller.clone().recipient(),
            reset: self.poller.clone().recipient(),
            mark_failed: self.poller.clone().recipient(),
            withdraw: self.poller.clone().recipient(),
        };
        SchedulerParts {
            services: Rc::new(services),
            purger,
            settings: self.settings.clone(),
            workers,
            metrics: self.job_metrics.clone(),
            poll: self.poller.clone().recipient(),
            sharing: self.courier.is_some().then(|| Sharing {
                bakers: self.bakers.clone(),
                share_wants: self.poller.clone().recipient(),
            }),
            use_log: self.use_log.clone(),
            stop: self.stop.receiver(),
        }
    }

    fn for_keeper(&self, settings: watch::Sender<Arc<Settings>>) -> KeeperParts {
        KeeperParts {
            settings,
            read_dashboard_values: self.poller.clone().recipient(),
            settings_changed: self.scheduler.clone().recipient(),
        }
    }

    fn for_poller(&self, machines: Option<Machines>) -> PollerParts {
        let sweeper = Sweeper {
            settings: self.settings.clone(),
            inspect: self.storage.clone().recipient(),
            read_counts: self.storage.clone().recipient(),
            read_weight: self.storage.clone().recipient(),
            list_folders: self.storage.clone().recipient(),
            remove_orphans: self.storage.clone().recipient(),
            note_owners: self.storage.clone().recipient(),
            list_builds: self.storage.clone().recipient(),
            forget_builds: self.storage.clone().recipient(),
            poll_soon: self.scheduler.clone().recipient(),
        };
        PollerParts {
            server_id: self.server_id,
            settings: self.settings.clone(),
            stop: self.stop.clone(),
            stored_files: self.stored_files.clone(),
            sweeper,
            showcase: self.showcase.clone(),
            machines,
            want: self.scheduler.clone().recipient(),
            want_for_properties: self.scheduler.clone().recipient(),
            poll_soon: self.scheduler.clone().recipient(),
            resume: self.scheduler.clone().recipient(),
            use_log: self.use_log.clone(),
            look_for_servers: self.storage.clone().recipient(),
            merge_blocks: self.storage.clone().recipient(),
            apply_dashboard_values: self.keeper.clone().recipient(),
        }
    }

    fn for_public_port(&self) -> Public {
        let downloads = Downloads {
            settings: self.settings.clone(),
            stored_files: self.stored_files.clone(),
            use_log: self.use_log.clone(),
            models_without_physics: self.models_without_physics.clone(),
            bakers: self.bakers.clone(),
            conversions: Default::default(),
            decoding_turns: Default::default(),
            look_up: self.poller.clone().recipient(),
            read_source: self.poller.clone().recipient(),
            want: self.scheduler.clone().recipient(),
        };
        let admin = Admin {
            stored_files: self.stored_files.clone(),
            stop: self.stop.receiver(),
            read_master: self.poller.clone().recipient(),
            show_view: self.scheduler.clone().recipient(),
            redraw_icons: self.scheduler.clone().recipient(),
            start_purge: self.scheduler.clone().recipient(),
        };
        let gallery = Gallery {
            settings: self.settings.clone(),
            showcase: self.showcase.subscribe(),
            stored_files: self.stored_files.clone(),
            use_log: self.use_log.clone(),
            budget: Default::default(),
            converter: Default::default(),
            want_for_properties: self.scheduler.clone().recipient(),
        };
        let manifest = ManifestRoutes {
            trees: Default::default(),
            read_all_rows: self.poller.clone().recipient(),
            read_states: self.poller.clone().recipient(),
            list_versions: self.storage.clone().recipient(),
        };
        let monitoring = Monitoring {
            settings: self.settings.clone(),
            status: self.status.clone(),
            stop: self.stop.receiver(),
            job_metrics: self.job_metrics.clone(),
            request_metrics: RequestMetrics::default(),
        };
        Public::new(
            &self.settings.current().server,
            downloads,
            admin,
            gallery,
            manifest,
            monitoring,
            self.traffic.clone(),
        )
    }

    fn zone_publisher(&self) -> Arc<Publisher> {
        let records = Records {
            find_key: self.poller.clone().recipient(),
            read_rights: self.poller.clone().recipient(),
            write: self.poller.clone().recipient(),
        };
        Publisher::new(self.settings.clone(), self.census.clone(), records)
    }

    fn for_console(&self, zones: Arc<Publisher>) -> Console {
        Console {
            zones,
            settings: self.settings.clone(),
            status: self.status.clone(),
            stored_files: self.stored_files.clone(),
            use_log: self.use_log.clone(),
            answers_in_memory: Default::default(),
            decoding_turns: Default::default(),
            surveys: Default::default(),
            export_turns: Default::default(),
            list_rows: self.poller.clone().recipient(),
            read_page: self.poller.clone().recipient(),
            read_all_rows: self.poller.clone().recipient(),
            measure_source: self.poller.clone().recipient(),
            read_source: self.poller.clone().recipient(),
            read_icon_presets: self.poller.clone().recipient(),
            read_dashboard_values: self.poller.clone().recipient(),
            reset: self.poller.clone().recipient(),
            request_redraws: self.poller.clone().recipient(),
            weigh_backlog: self.poller.clone().recipient(),
            list_redraws: self.poller.clone().recipient(),
            read_properties: self.poller.clone().recipient(),
            read_contents: self.poller.clone().recipient(),
            read_verdicts: self.poller.clone().recipient(),
            give_verdict: self.poller.clone().recipient(),
            read_placings: self.poller.clone().recipient(),
            read_recorded_weight: self.poller.clone().recipient(),
            read_heaviest_models: self.poller.clone().recipient(),
            set_block: self.storage.clone().recipient(),
            want_for_properties: self.scheduler.clone().recipient(),
            show_view: self.scheduler.clone().recipient(),
            want: self.scheduler.clone().recipient(),
            poll_soon: self.scheduler.clone().recipient(),
            reload_settings: self.keeper.clone().recipient(),
        }
    }

    fn for_link(
        &self,
        made_models: crossbeam_channel::Receiver<i64>,
        publisher: watch::Sender<LinkStatus>,
    ) -> LinkParts {
        LinkParts {
            read_master: self.poller.clone().recipient(),
            reload_settings: self.keeper.clone().recipient(),
            made_models,
            census: self.census.clone(),
            traffic: self.traffic.clone(),
            status: self.status.clone(),
            publisher,
            settings: self.settings.clone(),
            stop: self.stop.clone(),
        }
    }
}
