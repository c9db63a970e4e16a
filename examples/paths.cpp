// Shortest paths in a random graph, with weights of two types.
#include <functional>
#include <queue>
#include <vector>

#include "random.h"

using Graph = std::vector<std::vector<int>>;

template <class Weight> static std::vector<Weight> distances(const Graph &graph) {
  using Step = std::pair<Weight, int>;
  std::vector<Weight> best(graph.size(), -1);
  std::priority_queue<Step, std::vector<Step>, std::greater<Step>> queue;
  queue.push({0, 0});
  while (!queue.empty()) {
    auto [distance, node] = queue.top();
    queue.pop();
    if (best[node] >= 0) continue;
    best[node] = distance;
    for (int next : graph[node])
      if (best[next] < 0) queue.push({distance + 1 + next % 7, next});
  }
  return best;
}

int main() {
  const int nodes = 10000, edges = 60000;
  std::vector<int> ends(2 * edges);
  fill_random(ends.data(), ends.size(), nodes);
  Graph graph(nodes);
  for (int i = 0; i < edges; i++) graph[ends[2 * i]].push_back(ends[2 * i + 1]);
  return distances<int>(graph).back() != distances<double>(graph).back();
}
