# A small project whose compile time goes to templates and headers:
#   llheat passes --build 'make -B -j4' --by all
CXXFLAGS = -O2 -std=c++17
OBJECTS = main.o orbit.o records.o spectrum.o

simulate: $(OBJECTS)
	$(CXX) $(OBJECTS) -o $@

$(OBJECTS): $(wildcard *.h)

clean:
	rm -f simulate $(OBJECTS)
