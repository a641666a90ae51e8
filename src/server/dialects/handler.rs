//! The one handler of every dialect.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::request::Parts;
use axum::response::{IntoResponse, Response};
use axum::routing::{any, get};

use super::{Described, Dialect, Reach, Task};
use crate::engine::{Engine, File, Order, Stay};
use crate::model::Result;
use crate::server::observe::Subject;
use crate::server::{App, Shared, reply, upload};

/// Adds a dialect's routes. Their patterns are the `route` labels of the log and the metrics.
/// `has_page` says whether `/` is taken.
pub fn mount(router: Router<Arc<App>>, dialect: Arc<dyn Dialect>, has_page: bool) -> Router<Arc<App>> {
    let prefix = dialect.prefix().to_owned();
    let reach = dialect.reach();
    let handler = move |State(app): Shared, request: Request| handle(app, dialect, request);
    match reach {
        Reach::Files => router.route(&format!("{prefix}/{{*file}}"), get(handler)),
        Reach::FilesToPurge => router.route(&format!("{prefix}/{{*file}}"), get(handler.clone()).delete(handler)),
        Reach::Everything => {
            let paths = [prefix.clone(), format!("{prefix}/"), format!("{prefix}/{{*rest}}")];
            let is_free = |path: &&String| !(path.is_empty() || (has_page && *path == "/"));
            paths.iter().filter(is_free).fold(router, |router, path| router.route(path, any(handler.clone())))
        }
    }
}

async fn handle(app: Arc<App>, dialect: Arc<dyn Dialect>, request: Request) -> Response {
    let (request, body) = request.into_parts();
    let path = request.uri.path().strip_prefix(dialect.prefix()).unwrap_or_default();
    let read = dialect.read(&app, path, &request);
    let file = match &read {
        Ok(task) => task.named_file(),
        Err(_) => dialect.named_file(path),
    };
    if let Some(file) = file
        && let Some(subject) = request.extensions.get::<Subject>()
    {
        subject.note(file);
    }
    let task = match read {
        Ok(task) => task,
        Err(error) => return dialect.refuse(error),
    };
    match carry_out(&app, &*dialect, task, &request, body).await {
        Ok(response) => response,
        Err(error) => dialect.refuse(error),
    }
}

async fn carry_out(app: &App, dialect: &dyn Dialect, task: Task<'_>, request: &Parts, body: Body) -> Result<Response> {
    match task {
        Task::Answer(response) => Ok(response),
        Task::Fetch(fetch) => fetch.carry_out(app, dialect, &request.headers).await,
        Task::Upload { options, negotiated } => {
            let file = upload::receive(&app.engine, request, body, Stay::for_result(&options)).await?.file;
            let progress = app.engine.submit(file, Order::single(app.catalog.with_faces(*options))).await?;
            Ok(reply::varying(reply::picture(progress.single().await?), negotiated))
        }
        Task::Describe { file, busters, order, reply } => {
            let file = match file {
                Some(file) => {
                    let seen = app.cache.look(file.place(), &busters, Stay::Brief).await?;
                    app.cache.original(&seen).await?.file
                }
                None => upload::receive(&app.engine, request, body, Stay::Brief).await?.file,
            };
            Ok(reply(describe(&app.engine, file, order).await?))
        }
        Task::Purge(file) => {
            app.cache.purge(&file.place()).await?;
            Ok(StatusCode::NO_CONTENT.into_response())
        }
    }
}

pub async fn describe(engine: &Engine, file: File, order: Order) -> Result<Described> {
    let mut progress = engine.submit(file, order).await?;
    let mut outcomes = Vec::new();
    while let Some(outcome) = progress.next().await? {
        outcomes.push(outcome);
    }
    Ok(Described { info: progress.info.clone(), outcomes })
}
