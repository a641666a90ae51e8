//! One batch: gives each job its places, has every pass write down its commands, and sorts out the results.
//! The host decides nothing in between, so a picture that fails costs its batch nothing.

use std::any::Any;
use std::collections::HashMap;

use bytes::Bytes;

use super::declined::Declined;
use super::device::{Finished, JobId};
use super::job::{Done, Input, Job, Output};
use super::pass::{DecodeTask, EncodeTask, Encoder, Place, ToDecode, ToEncode};
use super::render::{self, CONTENT_WORDS, Graph, Memory, Pictures};
use super::runtime::layout::Places;
use super::runtime::{
    Download, Downloads, Forecast, Needs, Pinned, Recording, Result, Stage, StageTimes, StreamArea, Streams,
};

/// The kernels of every pass that serves on a device.
pub struct Programs {
    pub render: render::Kernels,
    /// By the pass's name.
    pub codecs: HashMap<&'static str, Box<dyn Any>>,
}

/// By the encoder's name.
pub type Forecasts = HashMap<&'static str, Forecast>;

pub struct Batch {
    jobs: Vec<PlacedJob>,
    streams: Vec<EncoderStreams>,
    /// The results before the streams.
    results: Download,
    /// What the batch's own recording has read, while streams that were longer than expected are read again.
    first_read: Option<Downloads>,
}

struct PlacedJob {
    id: JobId,
    job: Job,
    places: JobPlaces,
}

#[derive(Default)]
struct JobPlaces {
    decoder: Option<Place>,
    /// The word of the results at which its search for content answers.
    content: Option<u32>,
    /// By the key of each exit.
    encoders: HashMap<usize, Place>,
    pixels: HashMap<usize, Download>,
}

struct EncoderStreams {
    encoder: Encoder,
    area: StreamArea,
    download: Download,
}

impl Batch {
    /// The batch, and the commands that run it.
    pub fn record(
        jobs: Vec<(JobId, Job)>,
        needs: &Needs,
        programs: &Programs,
        memory: &mut Memory<'_>,
        forecasts: &Forecasts,
    ) -> Result<(Self, Recording)> {
        let mut recording = Recording::new(memory.pinned, needs.params);
        let all: Vec<&Job> = jobs.iter().map(|(_, job)| job).collect();
        recording.begin_stage(Stage::Decode);
        recording.begin_pass(render::NAME);
        let mut recorder = Recorder {
            pictures: Pictures::new(&all, memory, &mut recording)?,
            places: all.iter().map(|_| JobPlaces::default()).collect(),
            jobs: &all,
            programs,
            recording,
            work: Places::default(),
            results: Places::default(),
        };
        recorder.record_decoders();
        recorder.record_rendering();
        let (streams, results) = recorder.record_encoders(forecasts);
        let Recorder { recording, places, .. } = recorder;
        let jobs = jobs.into_iter().zip(places).map(|((id, job), places)| PlacedJob { id, job, places }).collect();
        Ok((Self { jobs, streams, results, first_read: None }, recording))
    }

    pub fn ids(&self) -> impl Iterator<Item = JobId> {
        self.jobs.iter().map(|placed| placed.id)
    }

    /// Takes what a recording has read. If a stream was longer than expected, it asks for another recording.
    pub fn take_downloads(mut self, downloads: Downloads, forecasts: &mut Forecasts) -> Progress {
        if let Some(first_read) = self.first_read.take() {
            return Progress::Done(self.collect(&first_read, &downloads));
        }
        let mut is_whole = true;
        let mut again = Recording::new(&Pinned::default(), 0);
        let mut second_downloads = Vec::new();
        for streams in &self.streams {
            let read = downloads.get(streams.download);
            let used = streams.area.used(&read, forecasts.entry(streams.encoder.name()).or_default());
            is_whole &= 4 * used.len() <= read.len();
            second_downloads.push(EncoderStreams { download: again.download_results(used), ..*streams });
        }
        if is_whole {
            return Progress::Done(self.collect(&downloads, &downloads));
        }
        Progress::ReadAgain(Self { streams: second_downloads, first_read: Some(downloads), ..self }, again)
    }

    fn collect(self, downloads: &Downloads, stream_downloads: &Downloads) -> Vec<Finished> {
        let streams = self.streams.iter().map(|streams| {
            (streams.encoder.name(), Streams { area: streams.area, bytes: stream_downloads.get(streams.download) })
        });
        let read = Read { results: downloads.get(self.results), streams: streams.collect(), downloads };
        let finish = |placed: PlacedJob| Finished { id: placed.id, outcome: placed.collect(&read, downloads.times) };
        self.jobs.into_iter().map(finish).collect()
    }
}

pub enum Progress {
    Done(Vec<Finished>),
    ReadAgain(Batch, Recording),
}

struct Recorder<'a> {
    jobs: &'a [&'a Job],
    /// For each of the jobs.
    places: Vec<JobPlaces>,
    pictures: Pictures<'a>,
    programs: &'a Programs,
    recording: Recording,
    work: Places,
    results: Places,
}

impl<'a> Recorder<'a> {
    fn place(&mut self, needs: &Needs) -> Place {
        Place { work: self.work.take(needs.work), results: self.results.take(needs.results) }
    }

    fn record_decoders(&mut self) {
        let mut all: Vec<ToDecode<'a, DecodeTask>> = Vec::new();
        for (index, job) in self.jobs.iter().enumerate() {
            let Input::File(task) = &job.input else { continue };
            let place = self.place(&task.needs);
            self.places[index].decoder = Some(place);
            let target = self.pictures.picture(index, Graph::INPUT).clone();
            all.push(ToDecode {
                task,
                place,
                target,
                first_pass: self.pictures.first_pass(index, &mut self.recording),
            });
        }
        while let Some(decoder) = all.first().map(|picture| picture.task.decoder) {
            let own = all.extract_if(.., |picture| picture.task.decoder == decoder).collect();
            self.recording.begin_pass(decoder.name());
            decoder.record(&*self.programs.codecs[decoder.name()], &mut self.recording, own);
        }
    }

    fn record_rendering(&mut self) {
        self.recording.begin_stage(Stage::Resize);
        self.recording.begin_pass(render::NAME);
        self.pictures.record(&self.programs.render, &mut self.recording);
        for (index, job) in self.jobs.iter().enumerate() {
            if let Some(border) = job.trim {
                let at = self.results.take(CONTENT_WORDS);
                let input = self.pictures.picture(index, Graph::INPUT);
                self.programs.render.record_trim(&mut self.recording, input, border, at);
                self.places[index].content = Some(at);
            }
        }
        // A copy between two kernels stalls the queue, so these come after them all.
        for (index, job) in self.jobs.iter().enumerate() {
            for exit in job.exits.iter().filter(|exit| exit.encoding.is_none()) {
                let download = self.recording.download_picture(self.pictures.picture(index, exit.node));
                self.places[index].pixels.insert(exit.key, download);
            }
        }
    }

    /// Ends the recording, with the downloads of each encoder's streams and of the results before them.
    fn record_encoders(&mut self, forecasts: &Forecasts) -> (Vec<EncoderStreams>, Download) {
        self.recording.begin_stage(Stage::Encode);
        let mut all = self.place_encoders();
        // A download cannot be empty.
        if self.results.words == 0 {
            self.results.take(CONTENT_WORDS);
        }
        let before_streams = 0..self.results.words as u32;
        let mut streams = Vec::new();
        while let Some(encoder) = all.first().map(|picture| picture.task.encoder) {
            let own: Vec<_> = all.extract_if(.., |picture| picture.task.encoder == encoder).collect();
            let area = StreamArea::new(&mut self.results, own.iter().map(|picture| picture.task.needs.stream).sum());
            self.recording.begin_pass(encoder.name());
            encoder.record(&*self.programs.codecs[encoder.name()], &mut self.recording, own, area);
            let forecast = forecasts.get(encoder.name()).copied().unwrap_or_default();
            let download = self.recording.download_results(area.expected(forecast));
            streams.push(EncoderStreams { encoder, area, download });
        }
        (streams, self.recording.download_results(before_streams))
    }

    fn place_encoders(&mut self) -> Vec<ToEncode<'a, EncodeTask>> {
        let mut all = Vec::new();
        for (index, job) in self.jobs.iter().enumerate() {
            for exit in &job.exits {
                let Some(task) = &exit.encoding else { continue };
                let place = self.place(&task.needs);
                self.places[index].encoders.insert(exit.key, place);
                all.push(ToEncode { task, place, source: self.pictures.picture(index, exit.node).clone() });
            }
        }
        all
    }
}

/// All that a batch has read back.
struct Read<'a> {
    results: Bytes,
    /// By the encoder's name.
    streams: HashMap<&'static str, Streams>,
    downloads: &'a Downloads,
}

impl Read<'_> {
    fn words(&self, at: u32, count: u64) -> &[u8] {
        &self.results[4 * at as usize..][..4 * count as usize]
    }
}

impl PlacedJob {
    fn collect(self, read: &Read<'_>, times: StageTimes) -> Result<Done, Declined> {
        let Self { job, places, .. } = self;
        let mut report: &[u8] = &[];
        if let (Input::File(task), Some(place)) = (&job.input, places.decoder) {
            report = read.words(place.results, task.needs.results);
        }
        // The outputs of a picture that failed are made of whatever the pool held, and go no further.
        if let Input::File(task) = &job.input {
            task.decoder.verdict(report)?;
        }
        let mut outputs = Vec::new();
        for exit in &job.exits {
            let output = match &exit.encoding {
                Some(task) => {
                    let results = read.words(places.encoders[&exit.key].results, task.needs.results);
                    task.collect(results, &read.streams[task.encoder.name()]).map(Output::Encoded)
                }
                None => Ok(Output::Rgba(read.downloads.get(places.pixels[&exit.key]))),
            };
            outputs.push((exit.key, output));
        }
        let size = job.input.shape().size;
        Ok(Done {
            outputs,
            content: places.content.and_then(|at| render::read_content(read.words(at, CONTENT_WORDS), size)),
            kept: job.keep,
            times,
            #[cfg(test)]
            report: Bytes::copy_from_slice(report),
            #[cfg(test)]
            bytes_read: read.streams.values().map(|streams| streams.bytes.len()).sum(),
        })
    }
}
