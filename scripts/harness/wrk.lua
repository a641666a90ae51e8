-- Sends prepared requests and counts the replies. Started by wrk.py, whose one argument
-- is a folder that holds `N.http` (raw requests), `order` (the numbers N to send, in a cycle) and
-- `board`, an array of doubles shared with wrk.py. The totals are written to `report` there.

local ffi = require("ffi")
ffi.cdef([[
  struct timespec { long seconds, nanoseconds; };
  int clock_gettime(int clock, struct timespec *time);
  int open(const char *path, int flags, ...);
  int close(int fd);
  long lseek(int fd, long offset, int whence);
  int usleep(unsigned microseconds);
  int munmap(void *at, size_t length);
  void *mmap(void *at, size_t length, int protection, int flags, int fd, long offset);
]])
local CLOCK_MONOTONIC, O_RDWR, PROT_READ_WRITE, MAP_SHARED, SEEK_END = 1, 2, 3, 1, 2

-- The board has one row for wrk.py, then one for each thread.
local ROW, MEASURING, ALL_STARTED = 8, 0, 1
local STARTED, REPLIES, SUCCESSES = 0, 1, 2

local threads = {}
local time = ffi.new("struct timespec")
local board, row, sent, previous_reply

local function milliseconds()
  ffi.C.clock_gettime(CLOCK_MONOTONIC, time)
  return tonumber(time.seconds) * 1e3 + tonumber(time.nanoseconds) / 1e6
end

local function map(path)
  local fd = ffi.C.open(path, O_RDWR)
  local length = ffi.C.lseek(fd, 0, SEEK_END)
  local memory = ffi.C.mmap(nil, length, PROT_READ_WRITE, MAP_SHARED, fd, 0)
  assert(ffi.cast("intptr_t", memory) ~= -1, "cannot map " .. path)
  ffi.C.close(fd)
  return memory, length
end

-- One copy, where Lua's own reading makes several.
local function read(path)
  local memory, length = map(path)
  local bytes = ffi.string(memory, length)
  ffi.C.munmap(memory, length)
  return bytes
end

-- wrk prepares its threads one by one, which is slow while the first ones already load the host.
local function await_other_threads()
  for _ = 1, 1000 do
    if board[ALL_STARTED] == 1 then return end
    ffi.C.usleep(30000)
  end
end

function setup(thread)
  table.insert(threads, thread)
  thread:set("number", #threads)
end

function init(args)
  folder, statuses, timings = args[1], {}, {}
  local requests, order = {}, {}
  for id in read(folder .. "/order"):gmatch("%d+") do
    requests[id] = requests[id] or read(folder .. "/" .. id .. ".http")
    table.insert(order, id)
  end

  if #order == 1 then
    -- Without a request function, wrk formats once and copies nothing for each request.
    sent = order[1]
    wrk.format = function() return requests[sent] end
  else
    local PRIME = 7919 -- spreads the threads' starting points over the cycle
    local at = number * PRIME
    request = function()
      -- wrk tries out the first thread's function before it starts any other thread.
      if sent or number > 1 then await_other_threads() end
      at = at % #order + 1
      sent = order[at]
      return requests[sent]
    end
  end

  board = ffi.cast("double *", (map(folder .. "/board")))
  row = board + number * ROW
  row[STARTED] = 1
end

-- wrk does not say which connection a reply came on. In a thread with only one, the reply belongs
-- to the request sent last, which left when the reply before it arrived.
local function record_latency()
  local now = milliseconds()
  if previous_reply and board[MEASURING] == 1 then
    table.insert(timings, string.format("timing %s %.3f\n", sent, now - previous_reply))
  end
  previous_reply = now
end

local ONE_CONNECTION = os.getenv("WRK_ONE_CONNECTION_A_THREAD") == "1"

local function count_reply(succeeded)
  row[REPLIES] = row[REPLIES] + 1
  if succeeded then row[SUCCESSES] = row[SUCCESSES] + 1 end
  if ONE_CONNECTION then record_latency() end
end

-- For a `response` function, wrk copies each body twice into fresh memory, which limits it to about
-- 2 GB a second. `delay` costs nothing and runs between a reply and the next request.
if os.getenv("WRK_BY_STATUS") == "1" then
  function response(status)
    statuses[status] = (statuses[status] or 0) + 1
    count_reply(status == 200)
  end
else
  function delay()
    count_reply(true)
    return 0
  end
end

function done(summary, latency)
  local report = assert(io.open(threads[1]:get("folder") .. "/report", "w"))
  for _, thread in ipairs(threads) do
    for status, replies in pairs(thread:get("statuses")) do
      report:write(string.format("status %d %d\n", status, replies))
    end
    report:write(table.concat(thread:get("timings")))
  end
  if not response then report:write(string.format("refused all %d\n", summary.errors.status)) end
  for _, kind in ipairs({ "connect", "read", "write", "timeout" }) do
    report:write(string.format("error %s %d\n", kind, summary.errors[kind]))
  end
  for _, share in ipairs({ 50, 99 }) do
    report:write(string.format("percentile %d %.3f\n", share, latency:percentile(share) / 1e3))
  end
  report:close()
end
