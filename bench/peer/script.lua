local outcomeKey, stockKey, cartKey, expiriesKey = unpack(KEYS)
local fingerprint, sku, units, expiresAt, retentionSeconds = unpack(ARGV)

local stored = redis.call('GET', outcomeKey)
if stored then
  local storedFingerprint, outcome = string.match(stored, '(%S+) (%S+)')
  return storedFingerprint == fingerprint and outcome or 'key_reused'
end

local outcome = 'succeeded'
local available = redis.call('GET', stockKey)
if not available then
  outcome = 'unknown_sku'
elseif tonumber(available) < tonumber(units) then
  outcome = 'sold_out'
else
  redis.call('DECRBY', stockKey, units)
  redis.call('HINCRBY', cartKey, sku, units)
  -- A key's own expiry could not give the units back; a sweeper reads this set.
  redis.call('ZADD', expiriesKey, expiresAt, cartKey .. '\n' .. sku)
end
redis.call('SET', outcomeKey, fingerprint .. ' ' .. outcome, 'EX', retentionSeconds)
return outcome
