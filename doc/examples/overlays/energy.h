struct energy {
    long step;
    double total;
};
