-- For wrk: post the file named by the first argument, and end with one line of JSON.
-- A second argument replaces each @NEW@ in the body and the headers, with a count that makes it new every time.
function init(arguments)
  local body, prefix, count = assert(io.open(arguments[1], "rb")):read("*a"), arguments[2], 0
  wrk.method, wrk.body = "POST", body
  if prefix then
    local template = wrk.format(nil, nil, nil, (body:gsub("@NEW@", prefix .. "@COUNTED@")))
    template = template:gsub("@NEW@", prefix .. "@COUNTED@")
    function request()
      count = count + 1
      return (template:gsub("@COUNTED@", string.format("%09d", count)))
    end
  end
end

function done(summary, latency)
  local errors = summary.errors
  print(string.format(
    '{"requests": %d, "seconds": %f, "p50": %f, "failures": %d}',
    summary.requests, summary.duration / 1e6, latency:percentile(50) / 1e3,
    errors.status + errors.connect + errors.read + errors.write + errors.timeout))
end
