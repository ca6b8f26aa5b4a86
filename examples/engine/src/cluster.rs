//! Ballista's processes, with the functions registered. They listen on loopback only.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;

use ballista::prelude::{SessionConfigExt, SessionContextExt};
use ballista_core::utils::default_session_builder;
use ballista_executor::executor_process::{ExecutorProcessConfig, start_executor_process};
use ballista_scheduler::cluster::BallistaCluster;
use ballista_scheduler::config::SchedulerConfig;
use ballista_scheduler::scheduler_process::start_server;
use datafusion::execution::SessionState;
use datafusion::prelude::{SessionConfig, SessionContext};

use crate::{PARTITIONS, Result, flights, functions};

const HOST: Ipv4Addr = Ipv4Addr::LOCALHOST;

fn session(config: SessionConfig) -> datafusion::common::Result<SessionState> {
    functions::register(default_session_builder(config)?, flights::sampler())
}

pub async fn scheduler(port: u16) -> Result<()> {
    let config = SchedulerConfig {
        bind_host: HOST.to_string(),
        external_host: HOST.to_string(),
        bind_port: port,
        min_ready_executors: 2,
        override_session_builder: Some(Arc::new(session)),
        ..SchedulerConfig::default()
    };
    let cluster = BallistaCluster::new_from_config(&config).await?;
    Ok(start_server(cluster, SocketAddr::from((HOST, port)), Arc::new(config)).await?)
}

pub async fn executor(
    scheduler_port: u16,
    [port, grpc_port]: [u16; 2],
    folder: &str,
) -> Result<()> {
    let state = session(SessionConfig::new_with_ballista())?;
    let config = ExecutorProcessConfig {
        bind_host: HOST.to_string(),
        external_host: Some(HOST.to_string()),
        port,
        grpc_port,
        scheduler_host: HOST.to_string(),
        scheduler_port,
        scheduler_connect_timeout_seconds: 60,
        vcores: 1,
        work_dir: Some(folder.to_owned()),
        override_function_registry: Some(Arc::new((&state).into())),
        ..ExecutorProcessConfig::default()
    };
    Ok(start_executor_process(Arc::new(config)).await?)
}

pub async fn client(scheduler_port: u16) -> Result<SessionContext> {
    let config = SessionConfig::new_with_ballista().with_target_partitions(PARTITIONS);
    let url = format!("df://{HOST}:{scheduler_port}");
    let remote = SessionContext::remote_with_state(&url, default_session_builder(config)?).await?;
    // Connecting replaces a session's functions, so these come after.
    Ok(functions::register(remote.state(), flights::sampler())?.into())
}
