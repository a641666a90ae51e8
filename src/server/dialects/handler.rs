//! The one handler of every dialect.

use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::extract::{Request, State};
use axum::http::request::Parts;
use axum::response::Response;
use axum::routing::{any, get};

use super::{Dialect, Fetch, Reach, Task};
use crate::cache::{self, Wanted};
use crate::engine::{Order, Stay};
use crate::model::Result;
use crate::server::caching::{Caching, cacheable};
use crate::server::observe::Subject;
use crate::server::sources::Located;
use crate::server::{App, Shared, reply, upload};

/// Adds a dialect's routes. Their patterns are the `route` labels of the log and the metrics.
pub fn mount(router: Router<Arc<App>>, dialect: Arc<dyn Dialect>) -> Router<Arc<App>> {
    let prefix = dialect.prefix();
    let reach = dialect.reach();
    let handler = move |State(app): Shared, request: Request| handle(app, dialect, request);
    match reach {
        Reach::Files => router.route(&format!("{prefix}/{{*file}}"), get(handler)),
        Reach::Everything => router
            .route(prefix, any(handler.clone()))
            .route(&format!("{prefix}/"), any(handler.clone()))
            .route(&format!("{prefix}/{{*rest}}"), any(handler)),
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
    match carry_out(&app, task, &request, body).await {
        Ok(response) => response,
        Err(error) => dialect.refuse(error),
    }
}

async fn carry_out(app: &App, task: Task<'_>, request: &Parts, body: Body) -> Result<Response> {
    match task {
        Task::Answer(response) => Ok(response),
        Task::Fetch(asked) => fetch(app, *asked, request).await,
        Task::Upload { options, negotiated } => {
            let file = upload::receive(&app.engine, request, body, Stay::for_result(&options)).await?.file;
            let progress = app.engine.submit(file, Order::single(app.catalog.with_faces(*options))).await?;
            Ok(reply::picture(progress.single().await?, negotiated))
        }
        Task::Describe { file, reply } => {
            let file = match file {
                Some(file) => cache::download(&app.engine, &file.served.source, &file.path, Stay::Brief).await?,
                None => upload::receive(&app.engine, request, body, Stay::Brief).await?.file,
            };
            let progress = app.engine.submit(file, Order::default()).await?;
            Ok(reply(&progress.info))
        }
    }
}

async fn fetch(app: &App, asked: Fetch<'_>, request: &Parts) -> Result<Response> {
    let Fetch { file, options, negotiated, busters, expires, extra_headers } = asked;
    let Located { source_name, served, path } = file;
    let options = app.catalog.with_faces(options);
    let wanted = Wanted { source_name, source: &served.source, path, options, busters };
    let made = app.cache.get(&app.engine, wanted).await?;

    let format = made.rendered.format;
    let caching = Caching { cache_control: &served.cache_control, expires, negotiated };
    let mut response = cacheable(made, &request.headers, caching)?;
    if let Some(extra_headers) = extra_headers {
        response.headers_mut().extend(extra_headers(format));
    }
    Ok(response)
}
