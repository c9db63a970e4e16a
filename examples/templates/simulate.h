#pragma once
#include <string>
#include <vector>

double orbit_radius(int steps);
std::vector<std::string> describe_records();
double loudest_band(const std::vector<double> &signal);
