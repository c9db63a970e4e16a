-- Calls, arithmetic, tables, strings, garbage, coroutines and errors, in about equal parts.
local scale = ...

local function fibonacci(n)
  if n < 2 then return n end
  return fibonacci(n - 1) + fibonacci(n - 2)
end

local function escape_times(size)
  local total = 0
  for row = 0, size - 1 do
    for column = 0, size - 1 do
      local x, y, steps = 0.0, 0.0, 0
      while steps < 50 and x * x + y * y < 4 do
        x, y = x * x - y * y + 3 * column / size - 2, 2 * x * y + 2 * row / size - 1
        steps = steps + 1
      end
      total = total + steps
    end
  end
  return total
end

local function primes(limit)
  local composite, found = {}, 0
  for n = 1, limit do composite[n] = false end
  for n = 2, limit do
    if not composite[n] then
      found = found + 1
      for multiple = n * n, limit, n do composite[multiple] = true end
    end
  end
  return found
end

local function words(count)
  local list, seed = {}, 7
  for at = 1, count do
    seed = (seed * 1103515245 + 12345) % 2147483648
    list[at] = string.format("w%x", seed % 5000)
  end
  table.sort(list)
  local seen, distinct = {}, 0
  for word in table.concat(list, " "):gmatch("%w+") do
    if not seen[word] then seen[word], distinct = true, distinct + 1 end
  end
  return distinct
end

local function tree(depth)
  return depth > 0 and { left = tree(depth - 1), right = tree(depth - 1) } or {}
end

local function size(node)
  return node.left and 1 + size(node.left) + size(node.right) or 1
end

local function unwinding(count)
  local next_number = coroutine.wrap(function()
    for n = 1, count do coroutine.yield(n) end
  end)
  local failures = 0
  for _ = 1, count do
    local is_fine = pcall(function(n) if n % 3 == 0 then error(n) end end, next_number())
    if not is_fine then failures = failures + 1 end
  end
  return failures
end

local sum = 0
for _ = 1, scale do
  sum = sum + fibonacci(26) + escape_times(130) + primes(200000) + words(20000)
  sum = sum + size(tree(15)) + unwinding(30000)
end
print(sum)
